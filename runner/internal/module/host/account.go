package host

import (
	"os"
	"os/user"
	"runtime"
	"strconv"
	"strings"
)

// User is an entry of the passwd database.
type User struct {
	Name, Password       string
	UID, GID             int
	Comment, Home, Shell string
}

// Group is an entry of the group database.
type Group struct {
	Name    string
	GID     int
	Members []string
}

// Table reads a colon-separated file of /etc, such as "passwd". A file that cannot be read has no rows.
func (c *Call) Table(database string) [][]string {
	data, _ := os.ReadFile(c.System("/etc/" + database))
	var rows [][]string
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\n")
		if line != "" && line[0] != '#' {
			rows = append(rows, strings.Split(line, ":"))
		}
	}
	return rows
}

// The columns by which a row of passwd or group is found.
const (
	nameColumn = 0
	idColumn   = 2
)

// Entry finds a row by name, even if that is all digits. The row has at least width fields.
func (c *Call) Entry(database, name string, width int) []string {
	return c.findRow(database, nameColumn, name, width)
}

// findRow asks getent about accounts that live in a directory service, since the agent has no libc.
func (c *Call) findRow(database string, column int, key string, width int) []string {
	if key == "" {
		return nil
	}
	for _, row := range c.Table(database) {
		if len(row) >= width && row[column] == key {
			return row
		}
	}
	if runtime.GOOS == "darwin" {
		return directoryEntry(database, key, column == idColumn)
	}
	args := []string{"getent", database, "--", key}
	_, notNumber := strconv.Atoi(key)
	digitName := column == nameColumn && notNumber == nil && database != "shadow"
	if digitName {
		args = args[:2] // getent would take the name for an id, so the whole list is searched
	}
	out, _ := c.Try(args...)
	for _, line := range Lines(out.Stdout) {
		if row := strings.Split(line, ":"); len(row) >= width && (!digitName || row[column] == key) {
			return row
		}
	}
	return nil
}

// directoryEntry asks macOS, which keeps its accounts outside /etc.
func directoryEntry(database, key string, byID bool) []string {
	findUser, findGroup := user.Lookup, user.LookupGroup
	if byID {
		findUser, findGroup = user.LookupId, user.LookupGroupId
	}
	if database == "group" {
		if g, err := findGroup(key); err == nil {
			return []string{g.Name, "*", g.Gid, ""}
		}
	} else if u, err := findUser(key); err == nil {
		return []string{u.Username, "*", u.Uid, u.Gid, u.Name, u.HomeDir, ""}
	}
	return nil
}

// User finds an account by name.
func (c *Call) User(name string) (User, bool) { return userOf(c.Entry("passwd", name, 7)) }

// UserByID finds an account by number.
func (c *Call) UserByID(uid int) (User, bool) {
	return userOf(c.findRow("passwd", idColumn, strconv.Itoa(uid), 7))
}

func userOf(row []string) (User, bool) {
	if row == nil {
		return User{}, false
	}
	uid, uidErr := strconv.Atoi(row[2])
	gid, gidErr := strconv.Atoi(row[3])
	return User{row[0], row[1], uid, gid, row[4], row[5], row[6]}, uidErr == nil && gidErr == nil
}

// Group finds a group by name.
func (c *Call) Group(name string) (Group, bool) { return groupOf(c.Entry("group", name, 4)) }

// GroupByIDOrName takes digits for a group's number, and for its name if no group has that number.
func (c *Call) GroupByIDOrName(key string) (Group, bool) {
	if gid, err := strconv.Atoi(key); err == nil {
		if found, ok := groupOf(c.findRow("group", idColumn, strconv.Itoa(gid), 4)); ok {
			return found, true
		}
	}
	return c.Group(key)
}

func groupOf(row []string) (Group, bool) {
	if row == nil {
		return Group{}, false
	}
	gid, err := strconv.Atoi(row[2])
	return Group{row[0], gid, strings.FieldsFunc(row[3], func(r rune) bool { return r == ',' })}, err == nil
}

// UserName returns the name of a user id, or "" if it has none.
func (c *Call) UserName(uid int) string { return c.nameOf("passwd", uid) }

// GroupName returns the name of a group id, or "" if it has none.
func (c *Call) GroupName(gid int) string { return c.nameOf("group", gid) }

func (c *Call) nameOf(database string, id int) string {
	number := strconv.Itoa(id)
	name, known := c.names[database+number]
	if !known {
		if row := c.findRow(database, idColumn, number, 3); row != nil {
			name = row[0]
		}
		c.names[database+number] = name
	}
	return name
}
