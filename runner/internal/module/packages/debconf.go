package packages

import (
	"errors"
	"slices"
	"strings"

	"playhead/runner/internal/module/host"
	"playhead/runner/internal/module/spec"
)

type debconfOptions struct {
	Name     string `opt:"name|pkg,required" help:"The package."`
	Question string `opt:"question|selection|setting" help:"The question. Without one, the present answers are returned."`
	Type     string `opt:"vtype" choices:"boolean error multiselect note password seen select string text title" help:"The answer's type."`
	Value    any    `opt:"value|answer" help:"The answer; a list for multiselect."`
	Unseen   bool   `opt:"unseen" help:"Do not mark the question as seen."`
}

var debconf = host.Define(spec.Spec{
	Name: "debconf", Summary: "Answer a Debian package's questions in advance.", CheckMode: true, DiffMode: true,
	Traits: spec.CanPredict | spec.Settles,
}, func(c *host.Call, o *debconfOptions) error {
	if (o.Question == "") != (o.Type == "") || (o.Question == "") != (o.Value == nil) {
		return errors.New("question, vtype and value must be given together")
	}
	value := o.answer()
	if o.Type == "password" {
		c.Hide(value)
	}
	if err := errors.Join(host.Operands("the package", o.Name), host.OneLine("an answer", o.Name, o.Question, value)); err != nil {
		return err
	}
	if _, err := c.Lock(c.System(dpkgDatabase)); err != nil {
		return err
	}
	listing, err := c.Tool("debconf-show", o.Name)
	if err != nil {
		return err
	}
	answers := map[string]string{}
	for _, line := range host.Lines(listing) {
		question, answer, _ := strings.Cut(line, ":")
		answers[strings.Trim(question, "* ")] = strings.TrimSpace(answer)
	}
	c.SetAll(host.Fields{"current": answers, "msg": ""})
	if o.Question == "" {
		return nil
	}
	present, known := answers[o.Question]
	if known && o.same(c, present, value) {
		return nil
	}
	answers[o.Question] = present
	c.SetAll(host.Fields{"previous": answers, "current": host.Fields{o.Question: value}})
	c.AddDiff(host.Diff{Before: host.Fields{o.Question: present}, After: host.Fields{o.Question: value}})
	args := host.Args{"debconf-set-selections"}
	args.If(o.Unseen, "-u")
	return c.ChangeWith(host.Command{Args: args, Stdin: strings.NewReader(strings.Join([]string{o.Name, o.Question, o.Type, value}, " ") + "\n")})
})

func (o *debconfOptions) answer() string {
	if list, ok := o.Value.([]any); ok {
		var choices []string
		for _, choice := range list {
			choices = append(choices, spec.Str(choice))
		}
		return strings.Join(choices, ", ")
	}
	if o.Type == "boolean" {
		return strings.ToLower(spec.Str(o.Value))
	}
	return spec.Str(o.Value)
}

func (o *debconfOptions) same(c *host.Call, present, wanted string) bool {
	switch o.Type {
	case "multiselect":
		return slices.Equal(slices.Sorted(strings.SplitSeq(present, ", ")), slices.Sorted(strings.SplitSeq(wanted, ", ")))
	case "password": // debconf-show hides it
		out, _ := c.Run(host.Command{Args: []string{"debconf-communicate", o.Name}, Stdin: strings.NewReader("GET " + o.Question + "\n")})
		return strings.TrimSuffix(out.Stdout, "\n") == "0 "+wanted
	}
	return present == wanted
}
