# METADATA
# description: Helpers that show what a value was compared with.
package planreview.lib.siblings

import data.planreview.lib.text

# shown lists some values with their files, and counts the rest of a total.
shown(values, total) := text.series(array.concat(
	[sprintf("%s in %s", [text.code(value.text), text.code(value.file)]) | some value in values],
	[sprintf("%d more", [total - count(values)]) | total > count(values)],
))

# evidence points at values that are not to blame.
evidence(values, message) := [{"at": value.at, "message": message, "context": true} | some value in values]
