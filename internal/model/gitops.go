package model

// GitOps holds the facts about deployers: Flux Kustomizations and HelmReleases, Argo CD Applications and helmfile releases.
type GitOps struct {
	// Deployer is null for a target that nothing in the repository is known to deploy.
	Deployer      *Deployer      `json:"deployer"`
	Substitutions []Substitution `json:"substitutions"`
	MissingValues []MissingFile  `json:"missing_values"`
	UnreadValues  []UnreadValue  `json:"unread_values"`
	UnsetValues   []ValueRead    `json:"unset_values"`
	Refusals      []Refusal      `json:"refusals"`
	Generators    []Generator    `json:"generators"`
	// Unfollowed holds the IDs of the deployers among the objects whose sources all lie elsewhere, or nowhere.
	Unfollowed []string `json:"-"`
	// Audits has one entry for each chart that is rendered. The unread and unset values come from them, where the change gives a reason.
	Audits []ValueAudit `json:"-"`
	// Unproven are the templates that give no YAML, which a value from outside git may explain.
	Unproven []Fault `json:"-"`
}

// Deployer is the object that applies a target.
type Deployer struct {
	Subject
	// Prunes is set when it deletes what leaves its source, and Cascades when it deletes all that it owns as it goes itself.
	Prunes   bool `json:"prunes"`
	Cascades bool `json:"cascades"`
	// Suspended is the field that keeps it from applying anything, or null.
	Suspended Site `json:"suspended"`
	// Parent is the unit among whose objects it is, and Depth the number of deployers above it.
	Parent Unit `json:"-"`
	Depth  int  `json:"-"`
	// Reads names the ConfigMaps and Secrets that it takes variables from. Substitutes is false when it fills in none at all.
	Reads       []string `json:"-"`
	Substitutes bool     `json:"substitutes"`
	// Fetches is set when what it deploys lies outside the repository.
	Fetches bool `json:"-"`
}

// IsFetched reports whether the target comes from outside the repository.
func (g GitOps) IsFetched() bool { return g.Deployer != nil && g.Deployer.Fetches }

// Substitution is a ${NAME} without a default, in an object that a Flux Kustomization applies.
type Substitution struct {
	At   Site    `json:"at"`
	From Subject `json:"from"`
	// Name is "" for an expression that Flux cannot parse.
	Name string `json:"name"`
	// Status is unknown when something out of sight may set it, and when the deployer leaves all such text alone.
	Status Status `json:"status"`
	// Nearest is the variable that was probably meant, or "".
	Nearest string `json:"nearest"`
	// Lost is set when the change takes away what filled it in.
	Lost bool `json:"lost"`
	// Habitual is set for a new use of a variable that the deployer already left blank elsewhere.
	Habitual bool `json:"habitual"`
	// ForProcess is set when no source in git has it, and the same object leaves that name for a shell to fill in.
	ForProcess bool `json:"for_process"`
}

// MissingFile is a file of values that a deployer insists on, and that this repository lacks.
type MissingFile struct {
	At    Site    `json:"at"`
	Owner Subject `json:"owner"`
	Path  string  `json:"path"`
}

// Refusal is a destination or source of an Application that its AppProject does not permit.
type Refusal struct {
	Value
	Owner   Subject `json:"owner"`
	Project Subject `json:"project"`
	// Field is the project's list that lacks it: destinations or sourceRepos.
	Field string `json:"field"`
}

// Generator is a git generator of an ApplicationSet that searches this repository.
type Generator struct {
	At       Site     `json:"at"`
	Owner    Subject  `json:"owner"`
	Patterns []string `json:"patterns"`
	Matches  int      `json:"matches"`
	// Matched is set when the same generator had matches at the base.
	Matched bool `json:"matched"`
}

// Fate says what becomes of an object that leaves its target.
type Fate string

// The fates. Without one, the object is pruned, for all that is known.
const (
	// Kept objects stay in the cluster, or their data does.
	Kept Fate = "kept"
	// TornDown ones go with their deployer, and a Teardown lists them.
	TornDown Fate = "torn_down"
	// Undeployed ones lay in a folder that none of the repository's deployers names.
	Undeployed Fate = "undeployed"
)

// Teardown is a deployer that the change removes or renames, and that deletes what it owns.
type Teardown struct {
	Before Owned `json:"before"`
	// Successor is what deploys the same in its place, or null.
	Successor *Subject `json:"successor"`
}

// Contest is an object that one deployer starts to apply, while another applies it to the same cluster.
type Contest struct {
	Object   Subject `json:"object"`
	Deployer Subject `json:"deployer"`
	// Rival is the other deployer, and Theirs the object as that one has it.
	Rival  Subject `json:"rival"`
	Theirs Subject `json:"theirs"`
}

// Owned is a deployer with what is lost when it goes.
type Owned struct {
	Subject
	Objects []*Object `json:"objects"`
	// Volume is the value that asks a remote chart for a volume, or null.
	Volume Site `json:"volume"`
}

// Cycle is an entry of dependsOn that leads back to its own object.
type Cycle struct {
	At Site `json:"at"`
	// Members are the objects on the way, each at its entry.
	Members []Subject `json:"members"`
}

// LateNeed is an object that a workload cannot start without, and that Argo CD applies in a later wave.
type LateNeed struct {
	// At is the reference. The sites of From and To are their waves.
	At       Site    `json:"at"`
	From     Subject `json:"from"`
	To       Subject `json:"to"`
	FromWave int     `json:"from_wave"`
	ToWave   int     `json:"to_wave"`
}
