package langserver

import (
	"context"
	"path"
	"slices"
	"strings"
)

// checkTSConfigs returns the mistakes in the settings files that a task changes, which no
// server reports. A file about which tsc complains without naming a line is skipped.
func (v *visit) checkTSConfigs(ctx context.Context, t *task, c *comparison) (r report) {
	i := slices.IndexFunc(t.programs, func(p installed) bool { return path.Base(p.command) == "tsc" })
	for _, file := range t.changed {
		if !matchesName(tsConfigs, file) || !c.after.has(file) {
			continue
		}
		if i < 0 || v.permit(ctx, t.programs[i]) != nil {
			r.skip(file, "only tsc checks its options")
			continue
		}
		tsc := compiler{installed: t.programs[i], place: v.place}
		out, err := tsc.run(ctx, ".", "--project", "./"+file, "--listFilesOnly", "--pretty", "false")
		if err != nil {
			r.skip(file, "tsc: "+err.Error())
			continue
		}
		for _, f := range tsc.tscErrors(out.stdout) {
			if f.path == file && c.isEdited(c.after, f) {
				r.findings = append(r.findings, f)
			}
		}
		for line := range strings.Lines(out.stdout) {
			const noInputs = "error TS18003" // as in a file that others only extend
			if strings.HasPrefix(line, "error TS") && !strings.HasPrefix(line, noInputs) {
				r.skip(file, withoutRoot(v.place.Root(), line))
			}
		}
	}
	return r
}

// noteTSConfig takes the settings file by which TypeScript has checked a file. If the project's settings leave
// the file out, as they often do tests, it was checked without their aliases, global types and options.
func (r *report) noteTSConfig(t *tree, file, config string) {
	if path.Ext(config) == ".json" || len(t.above(path.Dir(file), "tsconfig.json")) == 0 {
		return
	}
	const lastSyntaxError = 1199
	r.doubt(file, "no tsconfig.json includes it", func(f finding) bool { return number(f.code) <= lastSyntaxError })
}

var tsConfigs = []string{"tsconfig*.json", "jsconfig*.json"}

var tscErrorPattern = pattern(`(?m)^(\S.*)\((\d+),(\d+)\): error TS(\d+): (.*(?:\n .*)*)`)

// tscErrors returns the errors that tsc has printed at the root.
func (c compiler) tscErrors(printed string) (findings []finding) {
	for _, m := range tscErrorPattern().FindAllStringSubmatch(printed, -1) {
		if file, ok := c.rel(".", m[1]); ok {
			findings = append(findings, finding{file, number(m[2]), number(m[3]), m[4], withoutRoot(c.place.Root(), m[5])})
		}
	}
	return findings
}
