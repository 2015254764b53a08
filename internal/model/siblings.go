package model

// Oddity says how a value stands out from its siblings.
type Oddity string

// The oddities.
const (
	// Borrowed values carry a sibling's name, where each of the others carries its own.
	Borrowed Oddity = "borrowed"
	// Clipped ones lack a first or last word that all the others have.
	Clipped Oddity = "clipped"
	// Misshapen ones are of another form than all the others, such as a host among URLs.
	Misshapen Oddity = "misshapen"
	// Misspelt ones are one letter away from what the others say.
	Misspelt Oddity = "misspelt"
	// Defaulted ones say `default`, where all the others share a name.
	Defaulted Oddity = "defaulted"
)

// Written is a value as a file spells it, before any tool has read it.
type Written struct {
	At   Site   `json:"at"`
	File string `json:"file"`
	// Field is the name that it stands under.
	Field string `json:"field"`
	Text  string `json:"text"`
}

// OddValue is a new or changed value that differs from those in the same place of like files.
type OddValue struct {
	Written
	Oddity Oddity `json:"oddity"`
	// Expected is what the siblings suggest in its place. For a misshapen value it is their form, such as url.
	Expected string `json:"expected"`
	// Own and Other name the environment or instance that a borrowed value is written for, and the one that it names.
	Own   string `json:"own"`
	Other string `json:"other"`
	// Doubtful is set when nothing speaks against sharing what it names.
	Doubtful bool `json:"doubtful"`
	// Siblings are the first few of the Count values that it was compared with.
	Siblings []Written `json:"siblings"`
	Count    int       `json:"count"`
}

// NameUse is a value that names something which the repository may define.
type NameUse struct {
	Written
	// Kind is what it names, such as StorageClass or label, and Name the part of the text that does.
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// NearTwin is a new use of a name that nothing defines or used before, though a like one is known.
type NearTwin struct {
	NameUse
	Twin NameUse `json:"twin"`
	// Defined is false when the twin is only used, and whatever defines it is out of sight.
	Defined bool `json:"defined"`
}

// LeftName is a name that the change replaces where it is defined, and that is still in use.
type LeftName struct {
	// NameUse is the definition at the head.
	NameUse
	Old  string    `json:"old"`
	Uses []Written `json:"uses"`
}

// MistakenSource is an Argo CD source that takes a Helm repository for a git repository, or the reverse.
type MistakenSource struct {
	Written
	// AsksForChart is set when it names a chart, and the others a path.
	AsksForChart bool      `json:"asks_for_chart"`
	Siblings     []Written `json:"siblings"`
}

// Slips is what comes of reading the values that a change writes beside those that stand near them.
type Slips struct {
	Odd     []OddValue       `json:"odd"`
	Twins   []NearTwin       `json:"twins"`
	Renames []LeftName       `json:"renames"`
	Sources []MistakenSource `json:"sources"`
}
