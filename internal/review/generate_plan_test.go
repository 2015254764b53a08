package review

import (
	"fmt"
	"strings"
)

// largePlan has the sections and the bulk of a real plan. Of every 100 resources the last is destroyed,
// and the others change a tag. They are spread over the given number of blocks.
func largePlan(resources, blocks int) string {
	var changes, state []string
	padding := ""
	for n := range 12 {
		padding += fmt.Sprintf(`"unset_%d": null, "setting_%d": %d, `, n, n, n)
	}
	for n := range resources {
		address := fmt.Sprintf("aws_instance.worker_%d[%d]", n%blocks, n/blocks)
		values := func(shard int) string {
			return fmt.Sprintf(`{%s"id": "i-%017x", "user_data": "start-%d", "tags": {"shard": "%d"}}`, padding, n, n, shard)
		}
		actions, after := "update", values(n%500+1)
		if n%100 == 99 {
			actions, after = "delete", "null"
		}
		changes = append(changes, fmt.Sprintf(`{"address": %q, "mode": "managed", "type": "aws_instance", "change": {"actions": [%q], "before": %s, "after": %s, `+
			`"after_unknown": {}, "before_sensitive": {"user_data": true, "tags": {}}, "after_sensitive": {"user_data": true, "tags": {}}}}`, address, actions, values(0), after))
		state = append(state, fmt.Sprintf(`{"address": %q, "values": %s, "sensitive_values": {"user_data": true, "tags": {}}}`, address, values(0)))
	}
	module := `{"root_module": {"resources": [` + strings.Join(state, ",") + `]}}`
	return `{"format_version": "1.2", "planned_values": ` + module + `, "resource_changes": [` + strings.Join(changes, ",") + `], "prior_state": {"values": ` + module + `}}`
}
