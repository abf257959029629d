package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
	"playhead/runner/lib/fnmatch"
	"playhead/runner/lib/pyregexp"
)

type findOptions struct {
	Paths       []string `opt:"paths|name|path,path,required" help:"The directories to search."`
	Patterns    []string `opt:"patterns|pattern" help:"Shell patterns, one of which a name must match."`
	Excludes    []string `opt:"excludes|exclude" help:"Patterns for names to leave out."`
	UseRegex    bool     `opt:"use_regex" help:"Those are Python patterns, matched from the start of the name."`
	FileType    string   `opt:"file_type" default:"file" choices:"any directory file link" help:"The kind of thing to find."`
	Recurse     bool     `opt:"recurse" help:"Search the directories inside too."`
	Depth       int      `opt:"depth" help:"How many levels to search, with recurse."`
	Follow      bool     `opt:"follow" help:"Enter links to directories."`
	Hidden      bool     `opt:"hidden" help:"Include names that start with a dot."`
	Age         string   `opt:"age,nonempty" help:"At least this old, or if negative at most: a number with s, m, h, d or w."`
	AgeStamp    string   `opt:"age_stamp" default:"mtime" choices:"atime ctime mtime" help:"The time that age measures."`
	Size        string   `opt:"size,nonempty" help:"At least this large, or if negative at most: a number with b, k, m, g or t."`
	Mode        any      `opt:"mode" help:"The permissions to look for, as octal text or symbolic."`
	ExactMode   bool     `opt:"exact_mode" default:"true" help:"If false, any one of those bits will do."`
	Contains    *string  `opt:"contains" help:"A Python pattern that must match at the start of some line."`
	WholeFile   bool     `opt:"read_whole_file" help:"Search the whole content for contains instead."`
	Encoding    string   `opt:"encoding" help:"The encoding of the files, for contains."`
	GetChecksum bool     `opt:"get_checksum" help:"Add each file's checksum."`
	Algorithm   string   `opt:"checksum_algorithm|checksum|checksum_algo" default:"sha1" choices:"md5 sha1 sha224 sha256 sha384 sha512" help:"Which checksum."`
	Limit       *int     `opt:"limit" help:"Stop after this many matches."`
}

type search struct {
	*host.Call
	*findOptions
	age, size *int64
	contains  *pyregexp.Regexp
	text      encoding.Encoding

	found      []host.Fields
	skipped    host.Fields
	examined   int
	maxSlashes int // in a path that is within depth
}

var errLimit = errors.New("limit reached")

var find = host.Define(spec.Spec{
	Name: "find", Summary: "List the files that meet some conditions.", CheckMode: true,
	Traits: spec.OnlyReads | spec.Settles,
}, func(c *host.Call, o *findOptions) error {
	s := &search{Call: c, findOptions: o, skipped: host.Fields{}}
	if err := s.prepare(); err != nil {
		return err
	}
	msg := "All paths examined"
	for _, path := range o.Paths {
		s.maxSlashes = strings.Count(strings.TrimRight(path, "/"), "/") + o.Depth
		if !host.IsDir(path) {
			s.skip(path, fmt.Errorf("'%s' is not a directory", path))
		} else if err := s.walk(path, nil); errors.Is(err, errLimit) {
			msg = "Limit of matches reached"
			break
		} else if err != nil {
			return err
		}
	}
	if len(s.skipped) > 0 {
		msg = "Not all paths examined, check warnings for details"
	}
	c.SetAll(host.Fields{"files": host.List(s.found), "matched": len(s.found), "examined": s.examined, "skipped_paths": s.skipped, "msg": msg})
	return nil
})

func (s *search) prepare() (err error) {
	if s.Limit != nil && *s.Limit <= 0 {
		return errors.New("limit must be above 0; leave it out for no limit")
	}
	if _, isText := s.Mode.(string); s.Mode != nil && !isText {
		return fmt.Errorf("mode %v must be text: put it in quotes", s.Mode)
	}
	if s.age, err = quantity("age", s.Age, map[string]int64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}); err != nil {
		return err
	}
	if s.size, err = quantity("size", s.Size, map[string]int64{"": 1, "b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}); err != nil {
		return err
	}
	if s.text, err = host.Encoding(s.Encoding); err != nil {
		return err
	}
	if s.Contains != nil {
		s.contains, err = pyregexp.Compile(*s.Contains, 0)
	}
	return err
}

func quantity(option, text string, units map[string]int64) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	digits := strings.TrimRightFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	number, err := strconv.ParseInt(digits, 10, 64)
	unit, known := units[strings.ToLower(text[len(digits):])]
	if err != nil || !known {
		return nil, fmt.Errorf("%s %q is not a whole number with a unit", option, text)
	}
	return new(number * unit), nil
}

// reaches applies a bound that is a least value, or a greatest one when it is negative.
func reaches(value float64, bound *int64) bool {
	return bound == nil || *bound >= 0 && value >= float64(*bound) || *bound < 0 && value <= float64(-*bound)
}

func (s *search) skip(path string, why error) {
	s.Warn("find skipped %s: %v", path, why)
	s.skipped[path] = why.Error()
}

// walk lists a directory's files, then its directories, and then enters those, which is Python's order.
func (s *search) walk(directory string, above []os.FileInfo) error {
	info, err := os.Stat(directory)
	if err != nil {
		return nil
	}
	// With depth, a loop of links is followed as far as Ansible follows it.
	if s.Depth == 0 && slices.ContainsFunc(above, func(a os.FileInfo) bool { return os.SameFile(a, info) }) {
		return nil
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		s.skip(directory, err)
		return nil
	}
	var others, directories []string
	for _, entry := range entries {
		path := host.Join(directory, entry.Name())
		if entry.IsDir() || entry.Type() == os.ModeSymlink && host.IsDir(path) {
			directories = append(directories, path)
		} else {
			others = append(others, path)
		}
	}
	s.examined += len(entries)
	// Ansible measures depth by the slashes of the tidied path, against those of the path as it was given.
	if s.Depth != 0 && strings.Count(filepath.Join(directory, "name"), "/") > s.maxSlashes {
		return nil
	}
	for _, path := range slices.Concat(others, directories) {
		if err := errors.Join(s.Context.Err(), s.consider(filepath.Clean(path))); err != nil {
			return err
		}
	}
	for _, path := range directories {
		if s.Recurse && (s.Follow || !host.IsLink(path)) {
			if err := s.walk(path, append(above, info)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) consider(path string) error {
	name := host.BaseName(path)
	if name[0] == '.' && !s.Hidden {
		return nil
	}
	included, err := s.named(s.Patterns, name)
	if err != nil || !included && len(s.Patterns) > 0 {
		return err
	}
	if excluded, err := s.named(s.Excludes, name); err != nil || excluded {
		return err
	}
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		s.skip(path, err)
		return nil
	}
	if ok, err := s.fits(path, &st); err != nil || !ok {
		return err
	}
	fields := describe(s.Call, path, &st)
	if s.GetChecksum && fields["isreg"] == true {
		if fields["checksum"], err = s.Checksum(path, s.Algorithm); err != nil {
			s.skip(path, err)
			return nil
		}
	}
	s.found = append(s.found, fields)
	if s.Limit != nil && len(s.found) == *s.Limit {
		return errLimit
	}
	return nil
}

func (s *search) named(patterns []string, name string) (bool, error) {
	if !s.UseRegex {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return fnmatch.Match(pattern, name) }), nil
	}
	for _, pattern := range patterns {
		re, err := pyregexp.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		if match, err := re.Match(name); err != nil || match != nil {
			return true, err
		}
	}
	return false, nil
}

var fileTypes = map[uint64]string{unix.S_IFREG: "file", unix.S_IFDIR: "directory", unix.S_IFLNK: "link"}

func (s *search) fits(path string, st *unix.Stat_t) (bool, error) {
	kind := fileTypes[uint64(st.Mode)&unix.S_IFMT]
	stamp := map[string]unix.Timespec{"atime": st.Atim, "ctime": st.Ctim, "mtime": st.Mtim}[s.AgeStamp]
	if s.FileType != "any" && s.FileType != kind || !reaches(time.Since(time.Unix(stamp.Unix())).Seconds(), s.age) ||
		kind == "file" && !reaches(float64(st.Size), s.size) {
		return false, nil
	}
	if s.Mode != nil && s.Mode != "" {
		wanted, err := host.ResolveMode(s.Mode, 0, false)
		if bits := host.Permissions(st); err != nil || s.ExactMode && bits != wanted || !s.ExactMode && bits&wanted == 0 {
			return false, err
		}
	}
	if s.contains == nil || s.FileType != "file" {
		return true, nil
	}
	return s.holds(path)
}

func (s *search) holds(path string) (bool, error) {
	f, err := host.OpenRegular(path)
	if err != nil {
		return false, nil // Ansible skips a file that it cannot read
	}
	defer f.Close()
	content := s.text.NewDecoder().Reader(f)
	if s.WholeFile {
		text, err := io.ReadAll(io.LimitReader(content, host.TextLimit))
		if err != nil {
			return false, err
		}
		match, err := s.contains.Search(host.UnixLines(string(text)))
		return match != nil, err
	}
	lines := bufio.NewScanner(content)
	lines.Buffer(nil, host.TextLimit)
	lines.Split(scanLinesWithEnds)
	for lines.Scan() && s.Context.Err() == nil {
		if match, err := s.contains.Match(host.UnixLines(lines.Text())); err != nil || match != nil {
			return true, err
		}
	}
	return false, lines.Err()
}

func scanLinesWithEnds(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, _, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		return 0, nil, err
	}
	return advance, data[:advance], err
}
