package terraform

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/audit"
	"github.com/planreview/planreview/internal/format/terraform/change"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/terragrunt"
	"github.com/planreview/planreview/internal/layout"
	"github.com/planreview/planreview/internal/model"
)

const (
	// maxSought bounds the names that one review looks for in other roots, and maxRivals the roots that it loads for them.
	maxSought = 32
	maxRivals = 8
)

func relate(r *format.Run, pairs []*model.Pair) {
	change.Relate(r, pairs)
	x, _ := r.Head.Index(model.TerraformRoot).(*index)
	search := &rivals{index: x, spelt: map[[2]string][]string{}, claims: map[string][]model.Claim{}}
	for _, p := range pairs {
		if own := p.Is.Terraform; own != nil && !r.Linting && isLive(p.Unit().Path) {
			for _, claim := range own.Claims {
				own.Clashes = append(own.Clashes, search.of(p.Unit().Path, claim)...)
			}
		}
	}
}

func isLive(dir string) bool {
	return !layout.IsExample(dir) && !layout.IsArchive(dir) && !layout.IsScaffold(dir)
}

// rivals finds the other roots that hold a name. Only those whose files spell it out are loaded.
type rivals struct {
	*index
	spelt  map[[2]string][]string
	claims map[string][]model.Claim
}

func (s *rivals) of(dir string, claim model.Claim) []model.NameClash {
	if !claim.Anchored && !s.isUnit(dir) {
		return nil
	}
	for _, other := range s.spelling(claim) {
		if other == dir || !s.mayShare(dir, other, claim) {
			continue
		}
		held := s.claimsOf(other)
		if i := slices.IndexFunc(held, func(rival model.Claim) bool { return audit.Collide(claim, rival) }); i >= 0 {
			return []model.NameClash{{Claim: claim, Other: held[i], Root: other}}
		}
	}
	return nil
}

// mayShare reports whether equal provider settings put two roots in one account. Unless those name it, they have to be
// units of one folder, and no two environments of one module.
func (s *rivals) mayShare(dir, other string, claim model.Claim) bool {
	if !isLive(other) || claim.Anchored {
		return isLive(other)
	}
	if path.Dir(dir) != path.Dir(other) || !s.isUnit(other) || layout.IsEnvironment(dir) || layout.Stage(path.Base(dir)) != layout.Stage(path.Base(other)) {
		return false
	}
	return claim.Configured && (claim.Placed || s.outlineOf(dir).module != s.outlineOf(other).module)
}

// spelling returns the roots with a file that quotes a claim's name: a module's beside its type, or a unit's own.
func (s *rivals) spelling(claim model.Claim) []string {
	id := [2]string{claim.Type, claim.Name}
	if dirs, sought := s.spelt[id]; sought || len(s.spelt) >= maxSought {
		return dirs
	}
	name, kind := []byte(strconv.Quote(claim.Name)), []byte(strconv.Quote(claim.Type))
	var files, dirs []string
	for _, dir := range slices.Sorted(maps.Keys(s.graph().folders)) {
		if !s.graph().folders[dir].acts {
			continue
		}
		for _, file := range slices.DeleteFunc(s.Tree.List(dir), func(file string) bool { return !module.IsSourceFile(file) }) {
			if text, _ := s.Tree.Text(file); bytes.Contains(text, name) && bytes.Contains(text, kind) {
				files = append(files, file)
			}
		}
	}
	for _, file := range s.unitFiles() {
		if text, _ := s.Tree.Text(file); path.Base(file) == terragrunt.UnitFile && bytes.Contains(text, name) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	for _, unit := range s.Covered(s.Reach(files)) {
		dirs = append(dirs, unit.Path)
	}
	s.spelt[id] = slices.DeleteFunc(dirs, func(dir string) bool { return s.role(dir) != model.RootModule })
	return s.spelt[id]
}

func (s *rivals) claimsOf(dir string) []model.Claim {
	if claims, loaded := s.claims[dir]; loaded || len(s.claims) >= maxRivals {
		return claims
	}
	s.claims[dir] = nil
	target := &model.Target{Unit: model.Unit{Path: dir, Kind: model.TerraformRoot}}
	if err := s.Load(s.Run.Context, target); err != nil || target.Terraform == nil || target.Hides(model.Everything) {
		return nil
	}
	for _, d := range target.Terraform.Deployments {
		s.claims[dir] = append(s.claims[dir], audit.Claims(d.Evaluate())...)
	}
	return s.claims[dir]
}
