package compare

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/planreview/planreview/internal/model"
)

// Bump classifies the change from one image to another. It is "" when there is none.
func Bump(from, to model.Image) model.Bump {
	switch {
	case from.Text == to.Text:
		return ""
	case from.Text == "":
		return model.Added
	case to.Text == "":
		return model.Removed
	case path.Base(from.Repository) != path.Base(to.Repository):
		return model.Other
	case from.Repository == to.Repository && (from.Tag == to.Tag || to.Digest != "" && (from.Tag == "" || to.Tag == "")):
		return model.Digest
	default:
		return VersionBump(from.Tag, to.Tag)
	}
}

var (
	versionTag = regexp.MustCompile(`^([A-Za-z]+(?:[-_][A-Za-z]+)*[-_]|)v?([0-9]{1,9}(?:\.[0-9]{1,9}){0,3})([-_+.].*|(?:a|b|rc)[0-9]{1,2}|)$`)
	prerelease = regexp.MustCompile(`(?i)^[-.]?(alpha|beta|rc|pre|preview|dev)[.-]?([0-9]*)$`)
)

type version struct {
	prefix, suffix string
	numbers        []int
}

// parseVersion takes a lone number for a version only when it is short, unlike a build number or a commit hash.
func parseVersion(tag string) (version, bool) {
	match := versionTag.FindStringSubmatch(tag)
	if match == nil || !strings.Contains(match[2], ".") && (len(match[2]) > 2 || match[1] != "") {
		return version{}, false
	}
	v := version{prefix: match[1], suffix: match[3]}
	for digits := range strings.SplitSeq(match[2], ".") {
		n, _ := strconv.Atoi(digits) // The expression admits only short runs of digits.
		v.numbers = append(v.numbers, n)
	}
	return v, true
}

// VersionBump classifies the change between two tags or chart versions.
func VersionBump(fromTag, toTag string) model.Bump {
	from, fromOK := parseVersion(fromTag)
	to, toOK := parseVersion(toTag)
	// A move between dates and ordinary versions has no direction.
	if !fromOK || !toOK || from.prefix != to.prefix || (from.numbers[0] >= 2000) != (to.numbers[0] >= 2000) {
		return model.Other
	}
	for i := range min(len(from.numbers), len(to.numbers)) {
		if to.numbers[i] < from.numbers[i] {
			return model.Downgrade
		}
		if to.numbers[i] > from.numbers[i] {
			return []model.Bump{model.Major, model.Minor, model.Patch, model.Patch}[i]
		}
	}
	a, b := stage(from.suffix), stage(to.suffix)
	switch {
	case a == nil || b == nil || a.Equal(b) || !slices.Equal(from.numbers, to.numbers):
		return model.Other
	case b.LessThan(a):
		return model.Downgrade
	default:
		return model.Patch
	}
}

// stage orders a release and its prereleases. It is nil for a suffix that names a flavour, such as -alpine.
func stage(suffix string) *semver.Version {
	if suffix == "" {
		return semver.New(0, 0, 0, "", "")
	}
	if match := prerelease.FindStringSubmatch(suffix); match != nil {
		return semver.New(0, 0, 0, strings.TrimSuffix(strings.ToLower(match[1])+"."+match[2], "."), "")
	}
	return nil
}
