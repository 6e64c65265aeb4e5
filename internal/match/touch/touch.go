// Package touch describes the files and hosts that a call touches. The shell reader and
// the tool descriptions produce these, and the files and egress rules decide them.
package touch

// Access is what a call does to a file. An edit or a move is both.
type Access uint8

// The kinds of access.
const (
	Read Access = 1 << iota
	Write
)

// File is one path, folder or glob that a call touches.
type File struct {
	// Path is as the call gives it, with variables, braces and "~" resolved as far as
	// they are known. It is absolute, or "~" or begins with "~/" for the request's home, or
	// else relative to Dir. A file that is really named "~" is given as "./~".
	Path string
	// Dir is the folder that the line has changed to, written in the same way and relative
	// to the request's cwd. It is empty where the line has stayed in cwd.
	Dir    string
	Access Access

	// Glob is set where Path is a pattern with "*", "?", "[...]" or "**", in which a backslash
	// makes the next character plain. It stands for all that could match. As in a shell, a
	// wildcard does not match a leading dot unless Dots is set.
	Glob, Dots bool
	// Below is set where all that lies below a folder is touched too.
	Below *Filter
	// Computed is set where the shell works out some of the path when it runs, so that it
	// could be any file. Path is then empty.
	Computed bool

	// Guessed is set where nothing describes the program or the tool, so that this may be
	// no file at all. Listed asks and denies apply to it, and defaults do not.
	Guessed bool
	// FromAbove is set where Path may begin at any folder above Dir too, as one from the top
	// of a repository does.
	FromAbove bool
	// Moved is set for the source and the target of a move, which keeps the names below it.
	Moved bool
	// Removed is set for a file that a patch deletes without reading it.
	Removed bool
	// Redirect is set where the shell opens the file for a command, as in "> out".
	Redirect bool
	// Word is the word of the call that names the file, for messages.
	Word string
}

// Filter says what a program leaves out when it goes through a folder. The zero value
// leaves out nothing.
type Filter struct {
	// Include, if set, holds globs of which a file's own name must match one.
	Include []string
	// Exclude holds globs for the names of files that are left out, and ExcludeDirs for
	// the names of folders that are left out with all below them.
	Exclude, ExcludeDirs []string
	// SkipsHidden is set where names that begin with a dot are left out, and SkipsIgnored
	// where the files that .gitignore and its like list are.
	SkipsHidden, SkipsIgnored bool
	// FollowsLinks is set where the program goes through the links that it meets.
	FollowsLinks bool
	// Creates is set where the program makes files under names that the call does not show, so
	// that what is on the disk now says nothing of them.
	Creates bool
	// ExcludeOption is how the program is told to leave a name out, with %s for the name, as in
	// "--exclude=%s". It is empty where there is no way.
	ExcludeOption string
}

// Host is one host that a call reaches.
type Host struct {
	// Target is a whole URL, or a bare host with an optional port.
	Target string
	// Computed is set where the shell works out the host when it runs, so that it could be
	// any. Target is then empty.
	Computed bool
	// PartialPath is set where Target's host is certain and the rest of the URL is computed.
	// Target is then only the scheme and the host.
	PartialPath bool
	// Repository is the path of the repository that the call names on the host, as in "/owner/name",
	// with no ".git" and no revision. A ban holds for it under either spelling, and by any protocol.
	Repository string
	// Implied is set where the call names only a repository, which it may get by way of another
	// host, such as an API or a module proxy. Bans apply to it, and lists of hosts do not.
	Implied bool
	// Guessed is as for a [File].
	Guessed bool
	// Redirect is set where the shell opens the connection, as in "> /dev/tcp/host/80".
	Redirect bool
	// Word is the word of the call that names the host, for messages.
	Word string
}
