package images

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/planreview/planreview/internal/format"
	"github.com/planreview/planreview/internal/model"
)

// database says which versions of a product can read each other's data.
type database struct {
	product string
	// images are the last steps of its repositories, and servers the commands that start it.
	images, servers []string
	// folders are where its images keep data, unless variable names another.
	folders  []string
	variable string
	// series are in order, and each takes over the data of the one before. Without any, no major version reads another's.
	series []string
}

var databases = []database{
	// https://www.postgresql.org/docs/current/upgrading.html
	{
		product: "PostgreSQL", images: []string{"postgres", "postgresql", "postgis", "pgvector", "pgvecto-rs", "timescaledb"}, servers: []string{"postgres"},
		folders: []string{"/var/lib/postgresql/data", "/bitnami/postgresql/data"}, variable: "PGDATA",
	},
	// https://www.mongodb.com/docs/manual/release-notes/8.0-upgrade-standalone/, and the same page of each earlier series
	{
		product: "MongoDB", images: []string{"mongo", "mongodb"}, servers: []string{"mongod"},
		folders: []string{"/data/db", "/bitnami/mongodb/data"}, series: []string{"3.6", "4.0", "4.2", "4.4", "5.0", "6.0", "7.0", "8.0"},
	},
	// https://dev.mysql.com/doc/refman/8.4/en/upgrade-paths.html
	{
		product: "MySQL", images: []string{"mysql"}, servers: []string{"mysqld"},
		folders: []string{"/var/lib/mysql", "/bitnami/mysql/data"}, series: []string{"5.6", "5.7", "8.0", "8.4"},
	},
	// https://www.elastic.co/docs/deploy-manage/upgrade/prepare-to-upgrade
	{
		product: "Elasticsearch", images: []string{"elasticsearch"}, servers: []string{"eswrapper"},
		folders: []string{"/usr/share/elasticsearch/data"}, series: []string{"6", "7", "8", "9"},
	},
}

func relate(_ *format.Run, pairs []*model.Pair) {
	for _, p := range pairs {
		for _, c := range p.Changes.Containers {
			if upgrade, found := databaseUpgrade(c); found && !migrates(p.Is.Workloads) {
				p.Changes.Databases = append(p.Changes.Databases, upgrade)
			}
		}
	}
}

// migrates reports whether something beside the database is there to convert its data.
func migrates(workloads []*model.Workload) bool {
	return slices.ContainsFunc(workloads, func(w *model.Workload) bool {
		return slices.ContainsFunc(w.Containers, func(c model.Container) bool {
			return len(c.Kept) > 0 && strings.Contains(c.Name+c.Image.Repository, "upgrade")
		})
	})
}

func databaseUpgrade(c model.ContainerChange) (model.DatabaseUpgrade, bool) {
	if c.Bump == "" || c.Before == nil || c.After == nil || c.After.Role == model.Init || model.IsUnknown(c.Before.Image.Tag+c.After.Image.Tag) {
		return model.DatabaseUpgrade{}, false
	}
	for _, d := range databases {
		if !d.runsIn(c.Before) || !d.runsIn(c.After) {
			continue
		}
		upgrade := model.DatabaseUpgrade{
			At: c.After.Image.At, Workload: c.Workload, Product: d.product, From: d.seriesOf(c.Before.Image), To: d.seriesOf(c.After.Image),
			Mount: d.keptData(c.Before, c.After),
		}
		from, to := slices.Index(d.series, upgrade.From), slices.Index(d.series, upgrade.To)
		if to > from+1 {
			upgrade.Next = d.series[from+1]
		}
		isTooFar := upgrade.Next != "" || d.series == nil && upgrade.From != upgrade.To
		// Going back is reported for any image.
		return upgrade, isTooFar && upgrade.From != "" && upgrade.To != "" && upgrade.Mount != "" && c.Bump != model.Downgrade
	}
	return model.DatabaseUpgrade{}, false
}

// runsIn is false for a container that has the image only for its client, or that runs a script of its own.
func (d database) runsIn(c *model.Container) bool {
	if !slices.Contains(d.images, path.Base(c.Image.Repository)) {
		return false
	}
	if len(c.Args) == 0 {
		return true
	}
	command := c.Args[0].Text
	return strings.HasPrefix(command, "-") || path.Base(command) == "docker-entrypoint.sh" || slices.Contains(d.servers, path.Base(command))
}

// seriesOf is "" for a tag that does not say. An extension's tag has the database's version after pg, or else first.
func (d database) seriesOf(image model.Image) string {
	parts := strings.Split(image.Tag, "-")
	version := parts[0]
	if i := slices.IndexFunc(parts, func(part string) bool { return strings.HasPrefix(part, "pg") && isMajor(part[2:]) }); i >= 0 && d.series == nil {
		version = parts[i][2:]
	}
	major, _, _ := strings.Cut(version, ".")
	if d.series == nil && isMajor(major) {
		return major
	}
	for _, series := range d.series {
		if strings.HasPrefix(version+".", series+".") || d.isOnly(series, version) {
			return series
		}
	}
	return ""
}

// isOnly reports whether a tag of one number can mean no series but one.
func (d database) isOnly(series, major string) bool {
	return series == major+".0" && !slices.ContainsFunc(d.series, func(other string) bool { return other != series && strings.HasPrefix(other, major+".") })
}

// isMajor tells PostgreSQL's versions from those of its extensions, and from dates.
func isMajor(text string) bool {
	n, err := strconv.Atoi(text)
	return err == nil && n >= 9 && n < 100
}

// keptData returns the path of the mount that holds the same data folder before and after, or "".
func (d database) keptData(before, after *model.Container) string {
	folders := d.foldersOf(after)
	if !slices.Equal(folders, d.foldersOf(before)) {
		return ""
	}
	for _, m := range after.Kept {
		holds := func(folder string) bool { return strings.HasPrefix(folder+"/", path.Clean(m.Path)+"/") }
		if slices.Contains(before.Kept, m) && !model.IsUnknown(m.Source) && slices.ContainsFunc(folders, holds) {
			return m.Path
		}
	}
	return ""
}

func (d database) foldersOf(c *model.Container) []string {
	if i := slices.IndexFunc(c.Env, func(v model.EnvVar) bool { return v.Name == d.variable }); i >= 0 {
		return []string{c.Env[i].Text}
	}
	return d.folders
}
