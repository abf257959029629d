package tilde

import "testing"

func TestExpand(t *testing.T) {
	for _, c := range []struct{ home, path, want string }{
		{"/home/a", "~", "/home/a"},
		{"/home/a/", "~/x", "/home/a/x"},
		{"/home/a", "x/~", "x/~"},
		{"/home/a", "~no-such-account/x", "~no-such-account/x"},
		{"", "~/x", "/x"},
		{"/", "~", "/"},
	} {
		t.Setenv("HOME", c.home)
		if got := Expand(c.path); got != c.want {
			t.Errorf("with HOME=%s, %s gives %s, want %s", c.home, c.path, got, c.want)
		}
	}
}
