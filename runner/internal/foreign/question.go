package foreign

import (
	"fmt"

	"playhead/templating"
)

// variables answers what any plugin may ask: about variables, and for the content of a vault.
type variables struct {
	env   *templating.Env
	scope templating.Scope
}

// variable has none of its fields if there is no such variable.
type variable struct {
	Value string `json:"value,omitempty"`
	Scope bool   `json:"scope,omitempty"`
	Fault string `json:"fault,omitempty"`
}

func (v variables) answer(q question) (any, error) {
	if q.Op == "decrypt" {
		return v.env.Vault.Decrypt([]byte(q.Text))
	}
	stored, owner, found := v.find(q.Path)
	inner, isScope := stored.(templating.Scope)
	switch {
	case q.Op == "has":
		return found, nil
	case q.Op == "names" && isScope:
		return append([]string{}, inner.Names()...), nil
	case q.Op != "variable":
		return nil, fmt.Errorf("a plugin cannot ask for '%s' here", q.Op)
	case !found || isScope:
		return variable{Scope: isScope}, nil
	}
	var err error
	if q.Rendered {
		stored, err = v.env.Render(stored, owner)
	} else {
		stored, err = v.opened(stored)
	}
	if err != nil {
		return variable{Fault: err.Error()}, nil
	}
	return variable{Value: encode(stored)}, nil
}

func (v variables) find(path []string) (stored any, owner templating.Scope, found bool) {
	stored, found = v.scope, v.scope != nil
	for _, name := range path {
		if owner, found = stored.(templating.Scope); found {
			stored, found = owner.Lookup(name)
		}
		if !found {
			break
		}
	}
	return stored, owner, found
}

// opened leaves a stored value's templates as they are, and works out whatever else Python cannot be sent.
func (v variables) opened(stored any) (_ any, err error) {
	switch stored := stored.(type) {
	case *templating.Text:
		return stored, nil
	case []any:
		items := make([]any, len(stored))
		for i := 0; i < len(stored) && err == nil; i++ {
			items[i], err = v.opened(stored[i])
		}
		return items, err
	case *templating.Dict:
		dict := templating.NewDict()
		for key, member := range stored.All() {
			if member, err = v.opened(member); err != nil {
				return nil, err
			}
			dict.Set(key, member)
		}
		return dict, nil
	}
	data, err := v.env.Render(stored, v.scope)
	return templating.Data{Value: data}, err
}

// result reads what a plugin has given. Any template in it is one that an author wrote, and is rendered now, since a
// result is data from here on.
func (v variables) result(text string) (any, error) {
	return decoder{render: func(template string) any {
		rendered, err := v.env.Render(templating.Trust(template, templating.Pos{}), v.scope)
		if err != nil { // in Ansible it fails only where it is used
			return template
		}
		return rendered
	}}.decode(text)
}
