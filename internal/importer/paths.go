package importer

import (
	"strings"

	"github.com/bylaw/bylaw/tools"
)

// These are the patterns for every file of the project, and of the disk.
const (
	wholeProject = "**"
	everyFile    = "/**"
)

func pathCondition(access, narrow, wide string) condition {
	return condition{
		access: access,
		narrow: []tools.Rule{{Path: []string{narrow}}},
		wide:   []tools.Rule{{Path: []string{wide}}},
	}
}

// fromGitignore respells the braces and the escaped letters of a pattern. Any other backslash
// may be meant to separate folders, and is left for the loader to refuse.
var fromGitignore = strings.NewReplacer(
	"{", "[{]", "}", "[}]", `\{`, "[{]", `\}`, "[}]", `\[`, "[[]", `\]`, "]", `\ `, " ", `\#`, "#", `\!`, "!",
)

// gitignorePath restates one of Claude Code's paths. anchor is where one slash begins.
func gitignorePath(access, pattern, anchor string) condition {
	pattern = fromGitignore.Replace(pattern)
	switch {
	case strings.HasPrefix(pattern, "//"):
		return pathCondition(access, pattern[1:], pattern[1:])
	case strings.HasPrefix(pattern, "/"):
		return pathCondition(access, anchor+pattern, anchor+pattern)
	case strings.HasPrefix(pattern, "~/"):
		return pathCondition(access, pattern, pattern)
	}
	relative := strings.TrimPrefix(pattern, "./")
	name := strings.TrimSuffix(strings.TrimSuffix(relative, "/**"), "/")
	switch {
	case name == wholeProject || name == "" || name == ".":
		return pathCondition(access, wholeProject, "./**")
	case strings.Contains(name, "/"):
		return pathCondition(access, relative, relative)
	case name == pattern:
		return pathCondition(access, "**/"+relative, "**/"+relative)
	}
	// One folder matches at any depth only in an ask or a deny.
	return pathCondition(access, relative, "**/"+relative)
}

var escapeGlob = strings.NewReplacer("{", "[{]", "}", "[}]", "[", "[[]", `\`, "/", "**", "*")

// wildcardPath restates one of opencode's paths, in which "*" also spans folders.
func wildcardPath(access, pattern string) condition {
	if rest, inHome := strings.CutPrefix(pattern, "$HOME"); inHome {
		pattern = "~" + rest
	}
	segments := strings.Split(escapeGlob.Replace(pattern), "/")
	var narrow, wide []string
	wideIsDone := false
	for i, segment := range segments {
		last := i == len(segments)-1
		spanning := segment
		switch {
		case segment == "*" && last:
			spanning = "**"
		case strings.HasPrefix(segment, "*"):
			spanning = "**/" + segment
		}
		if spanning == "**" && access == "write" {
			// A final "**" would also match a file with the folder's name.
			narrow = append(narrow, "**/*")
		} else {
			narrow = append(narrow, spanning)
		}
		if wideIsDone {
			continue
		}
		// A star inside a name may hold slashes too. An ask or a deny covers all below its
		// match, so the pattern is cut after that star.
		inner := strings.Index(strings.TrimLeft(segment, "*"), "*")
		if inner >= 0 {
			spanning = spanning[:len(spanning)-len(strings.TrimLeft(segment, "*"))+inner+1]
			wideIsDone = true
		}
		wide = append(wide, spanning)
	}
	c := pathCondition(access, strings.Join(narrow, "/"), strings.Join(wide, "/"))
	c.narrow[0].Arg = []string{"filePath", "file_path"}
	return c
}

// isInProject reports whether a pattern of bylaw's begins at the project's folder and stays there.
func isInProject(pattern string) bool {
	return !strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "~") && !strings.HasPrefix(pattern, "..")
}
