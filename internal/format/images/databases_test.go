package images

import (
	"testing"

	"github.com/planreview/planreview/internal/model"
)

func TestDatabaseUpgrade(t *testing.T) {
	const pg = "/var/lib/postgresql/data"
	for _, tt := range []struct{ from, to, mount, command, want string }{
		{"postgres:16.4", "postgres:17-alpine", pg, "", "16>17"},
		{"postgres:16.4", "postgres:16.5", pg, "", ""},
		{"postgres:16", "postgres:latest", pg, "", ""},
		{"postgres:16", "postgres:${TAG}", pg, "", ""},
		{"postgres:16", "postgres:17", "/backups", "", ""},
		{"postgres:16", "postgres:17", pg, "pg_dump", ""},
		{"postgres:16", "postgres:17", "/var/lib/postgresql", "-c", "16>17"},
		{"timescale/timescaledb:2.14.0-pg15", "timescale/timescaledb:2.14.0-pg16", pg, "", "15>16"},
		{"timescale/timescaledb:2.14.0-pg15", "timescale/timescaledb:3.0.0-pg15", pg, "", ""},
		{"mongo:6.0.3", "mongo:7", "/data/db", "", ""},
		{"mongo:6", "mongo:8.0.1", "/data/db", "", "6.0>8.0"},
		{"mongo:4", "mongo:5", "/data/db", "", ""},
		{"mysql:5.7", "mysql:8.0.36", "/var/lib/mysql", "", ""},
		{"mysql:5.7", "mysql:8.4", "/var/lib/mysql", "", "5.7>8.4"},
	} {
		side := func(image string) *model.Container {
			c := &model.Container{Image: model.NewImage(model.Site{}, image), Kept: []model.Mount{{Source: "data", Path: tt.mount}}}
			if tt.command != "" {
				c.Args = []model.Value{{Text: tt.command}}
			}
			return c
		}
		got := ""
		if u, found := databaseUpgrade(model.ContainerChange{Before: side(tt.from), After: side(tt.to), Bump: model.Major}); found {
			got = u.From + ">" + u.To
		}
		if got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}
