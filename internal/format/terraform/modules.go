package terraform

import (
	"bytes"
	"cmp"
	"iter"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/format/terraform/module"
	"github.com/planreview/planreview/internal/format/terraform/provider"
	"github.com/planreview/planreview/internal/layout"
)

// moduleGraph is how a tree's Terraform folders depend on each other. It comes from a scan of their text,
// because parsing every file of a large repository would take seconds.
type moduleGraph struct {
	folders map[string]*moduleFolder
	// callers maps a folder to the folders that call it.
	callers map[string][]string
	// mentions maps the name of a file to the folders that mention it.
	mentions map[string][]string
	// calledBelow is by how many the called folders right below a folder outnumber the others.
	calledBelow map[string]int
	// runsJobs is set when any folder submits a Nomad job.
	runsJobs bool
}

type moduleFolder struct {
	backend, provider bool
	// computesPaths is set when it reads a file whose name is not spelt out.
	computesPaths bool
	// acts is set when it declares anything but variables.
	acts bool
	// calls is set when it calls another folder.
	calls       bool
	backendFile string
	variables   map[string]bool
}

var (
	sourceLine  = regexp.MustCompile(`(?:^|[{,])\s*"?source"?\s*[=:]\s*"([^"]*)"`)
	backendLine = regexp.MustCompile(`(?:^|\{)\s*(backend\s+"\w+"\s*\{|cloud\s*\{|"backend"\s*:\s*\{)`)
	blockLine   = regexp.MustCompile(`^((resource|data|module|output|provider) +["\w]|(terraform|locals|moved|removed|import) *\{)`)
	readingCall = regexp.MustCompile(`file(base64|set|md5|(base64)?sha\d+)?\(`)
	fileName    = regexp.MustCompile(`["/]([\w.@+-]+)"`)
	literalPath = regexp.MustCompile(`file(?:base64|md5|(?:base64)?sha\d+)?\(\s*"(?:[^"]*["/])?[\w.@+-]+"`)
)

func isModuleFile(name string) bool { return module.IsSourceFile(name) && !layout.Ignored(name) }

// scans holds what the scan found in each file.
type scans map[string]*scanned

func scanAll(texts iter.Seq2[string, []byte]) scans {
	type file struct {
		*scanned
		text []byte
	}
	all, files := scans{}, []file{}
	for name, text := range texts {
		all[name] = &scanned{}
		files = append(files, file{all[name], text})
	}
	var scanning sync.WaitGroup
	for some := range slices.Chunk(files, len(files)/runtime.GOMAXPROCS(0)+1) {
		scanning.Go(func() {
			for _, f := range some {
				f.scan(f.text)
			}
		})
	}
	scanning.Wait()
	return all
}

func scanModules(side *format.Side) *moduleGraph {
	var own scans
	if side == side.Run.Base {
		own = scanAll(side.Run.Change.Replaced(isModuleFile))
	}
	atHead := format.Shared(side.Cache, func() scans { return scanAll(side.Run.Head.Tree.Texts(isModuleFile)) })
	files := side.Tree.Find(".", isModuleFile)
	g := &moduleGraph{folders: make(map[string]*moduleFolder, len(files)), callers: map[string][]string{}, mentions: map[string][]string{}, calledBelow: map[string]int{}}
	for _, file := range files {
		dir, s := path.Dir(file), cmp.Or(own[file], atHead[file])
		if g.folders[dir] == nil {
			g.folders[dir] = &moduleFolder{}
		}
		folder := g.folders[dir]
		g.runsJobs = g.runsJobs || s.runsJobs
		folder.backend, folder.provider = folder.backend || s.backend, folder.provider || s.provider
		folder.computesPaths, folder.acts = folder.computesPaths || s.computesPaths, folder.acts || s.acts || strings.HasSuffix(file, ".json")
		if s.backend {
			folder.backendFile = file
		}
		for _, name := range s.declared {
			if folder.variables == nil {
				folder.variables = map[string]bool{}
			}
			folder.variables[name] = true
		}
		for _, source := range s.sources {
			if called, err := side.Tree.Resolve(path.Join(dir, source)); err == nil && module.IsLocalSource(source) && called != dir {
				g.callers[called], folder.calls = append(g.callers[called], dir), true
			}
		}
		for _, name := range s.fileNames {
			g.mentions[name] = append(g.mentions[name], dir)
		}
	}
	for _, lists := range []map[string][]string{g.callers, g.mentions} {
		for key, dirs := range lists {
			slices.Sort(dirs)
			lists[key] = slices.Compact(dirs)
		}
	}
	for dir := range g.folders {
		if len(g.callers[dir]) > 0 {
			g.calledBelow[path.Dir(dir)]++
		} else {
			g.calledBelow[path.Dir(dir)]--
		}
	}
	return g
}

// isAmongModules reports whether a folder calls no other, while most of those beside it are called.
func (g *moduleGraph) isAmongModules(dir string) bool {
	return dir != "." && !g.folders[dir].calls && g.calledBelow[path.Dir(dir)] > 0
}

type scanned struct {
	moduleFolder
	sources, fileNames, declared []string
	runsJobs                     bool
}

var jobTypes = provider.Having(func(t provider.Type) bool { return t.Payload == provider.Jobspec })

func (s *scanned) scan(text []byte) {
	s.runsJobs = slices.ContainsFunc(jobTypes, func(name string) bool { return bytes.Contains(text, []byte(`"`+name+`"`)) })
	commented, pathFollows := false, false
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		if commented || bytes.HasPrefix(line, []byte("/*")) {
			commented = !has("*/")
			continue
		}
		if len(line) == 0 || line[0] == '#' || line[0] == '/' {
			continue
		}
		if has(`source`) && !bytes.HasPrefix(line, []byte("resource")) && (has("./") || has("${")) {
			for _, match := range sourceLine.FindAllSubmatch(line, -1) {
				s.sources = append(s.sources, string(match[1]))
			}
		}
		s.backend = s.backend || (has("backend") || has("cloud ")) && has("{") && backendLine.Match(line)
		s.provider = s.provider || bytes.HasPrefix(line, []byte(`provider "`))
		if rest, ok := bytes.CutPrefix(line, []byte("variable ")); ok {
			s.declared = append(s.declared, strings.Trim(strings.Fields(string(rest) + " .")[0], `"{`))
		}
		s.acts = s.acts || blockLine.Match(line)
		reads := has("file") && readingCall.Match(line)
		if reads || pathFollows || has("${path.") {
			for _, match := range fileName.FindAllSubmatch(line, -1) {
				s.fileNames = append(s.fileNames, string(match[1]))
			}
		}
		pathFollows = reads && line[len(line)-1] == '('
		s.computesPaths = s.computesPaths || reads && !literalPath.Match(line)
	}
}

// readers returns the folders that may read a file through file or templatefile.
func (g *moduleGraph) readers(file string) []string {
	var near []string
	mentioning := g.mentions[path.Base(file)]
	for _, dir := range layout.Above(file) {
		if folder := g.folders[dir]; folder != nil && (folder.computesPaths || slices.Contains(mentioning, dir)) {
			near = append(near, dir)
		}
	}
	// Many roots can each have a file of this name. Then it is meant only by the one that it lies in.
	if slices.ContainsFunc(near, func(dir string) bool { return slices.Contains(mentioning, dir) }) && len(mentioning) > maxDistantReaders {
		return near
	}
	return append(near, mentioning...)
}

const maxDistantReaders = 4
