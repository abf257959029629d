package syntax

import (
	"slices"

	"playhead/templating/internal/value"
)

// tuple reads one item, or several with commas and no brackets.
func (p *parser) tuple(item func() Expr) Expr {
	at, first := p.peek().at, item()
	if !p.peek().is(",") {
		return first
	}
	list := &List{At: at, Items: []Expr{first}, Tuple: true}
	for p.accept(",") && p.peek().kind != closeTag && !p.peek().is(")") && !p.peek().is("in") {
		list.Items = append(list.Items, item())
	}
	return list
}

func (p *parser) expression() Expr {
	p.enter()
	defer p.leave()
	e := p.or()
	for p.peek().is("if") {
		choice := &Choice{At: p.advance().at, Then: e}
		choice.If = p.or()
		if p.accept("else") {
			choice.Else = p.expression()
		}
		e = choice
	}
	return e
}

func (p *parser) binary(operand func() Expr, ops ...string) Expr {
	left := operand()
	for slices.ContainsFunc(ops, p.peek().is) {
		op := p.advance()
		if op.is("*") { // it can repeat a list's elements
			p.template.SharesLiterals = true
		}
		left = &Binary{op.at, op.text, left, operand()}
	}
	return left
}

func (p *parser) or() Expr      { return p.binary(p.and, "or") }
func (p *parser) and() Expr     { return p.binary(p.not, "and") }
func (p *parser) sum() Expr     { return p.binary(p.concat, "+", "-") }
func (p *parser) concat() Expr  { return p.binary(p.product, "~") }
func (p *parser) product() Expr { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() Expr   { return p.binary(p.filtered, "**") }

func (p *parser) not() Expr {
	if !p.peek().is("not") {
		return p.comparison()
	}
	p.enter()
	defer p.leave()
	at := p.advance().at
	return &Unary{at, "not", p.not()}
}

var comparisons = []string{"==", "!=", "<", "<=", ">", ">=", "in"}

func (p *parser) comparison() Expr {
	first := p.sum()
	var chain *Compare
	for {
		op := p.peek()
		if op.is("not") && p.ahead(1).is("in") {
			p.advance()
			op.text = "not in"
		} else if !slices.ContainsFunc(comparisons, op.is) {
			break
		}
		p.advance()
		if chain == nil {
			chain = &Compare{At: op.at, Operands: []Expr{first}}
		}
		chain.Ops = append(chain.Ops, op.text)
		chain.Operands = append(chain.Operands, p.sum())
	}
	if chain == nil {
		return first
	}
	return chain
}

func (p *parser) filtered() Expr {
	e := p.signed()
	for {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		case p.peek().is("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) signed() Expr {
	if !p.peek().is("-") && !p.peek().is("+") {
		return p.postfix(p.primary())
	}
	p.enter()
	defer p.leave()
	op := p.advance()
	return &Unary{op.at, op.text, p.signed()}
}

func (p *parser) dottedName() string {
	name := p.expectName()
	for p.accept(".") {
		name += "." + p.expectName()
	}
	return name
}

func (p *parser) filter(of Expr) *Apply {
	apply := &Apply{At: p.peek().at, Of: of}
	apply.Name = p.dottedName()
	if p.accept("(") {
		apply.Args = p.arguments()
	}
	return apply
}

func (p *parser) test(of Expr) Expr {
	negated := p.accept("not")
	apply := p.filter(of)
	apply.Test = true
	next := p.peek()
	bare := next.kind == number || next.kind == quoted || next.is("[") || next.is("{") ||
		next.kind == word && !slices.ContainsFunc([]string{"else", "or", "and", "if", "is"}, next.is)
	if bare && !p.ahead(-1).is(")") {
		apply.Args.Positional = []Expr{p.postfix(p.primary())}
	}
	if negated {
		return &Unary{apply.At, "not", apply}
	}
	return apply
}

func (p *parser) call(of Expr) *Call {
	at := p.advance().at
	return &Call{at, of, p.arguments()}
}

func (p *parser) arguments() (args Args) {
	p.separated(")", func() {
		switch {
		case p.accept("*"):
			args.Star = p.expression()
		case p.accept("**"):
			args.StarStar = p.expression()
		case p.peek().kind == word && p.ahead(1).is("="):
			name := p.advance().text
			p.advance()
			args.Named = append(args.Named, Named{name, p.expression()})
		case len(args.Named) > 0 || args.Star != nil || args.StarStar != nil:
			p.unexpected("an argument with a name")
		default:
			args.Positional = append(args.Positional, p.expression())
		}
	})
	return args
}

func (p *parser) postfix(e Expr) Expr {
	for {
		switch {
		case p.accept("."):
			at := p.peek().at
			if p.peek().kind == number {
				e = &Index{at, e, &Const{At: at, Value: p.advance().number}}
			} else {
				name := p.expectName()
				e = &Attr{at, e, name, name}
			}
		case p.peek().is("["):
			e = p.subscript(e)
		case p.peek().is("("):
			e = p.call(e)
		default:
			return e
		}
	}
}

func (p *parser) subscript(of Expr) Expr {
	at := p.advance().at
	var parts []Expr
	for len(parts) == 0 || len(parts) < 3 && p.accept(":") {
		var part Expr
		if !p.peek().is(":") && (len(parts) == 0 || !p.peek().is("]")) {
			part = p.tuple(p.expression)
		}
		parts = append(parts, part)
	}
	p.expect("]")
	if len(parts) == 1 {
		return &Index{at, of, parts[0]}
	}
	parts = append(parts, nil)
	return &Slice{at, of, parts[0], parts[1], parts[2]}
}

var constants = map[string]any{"true": true, "True": true, "false": false, "False": false, "none": nil, "None": nil}

func (p *parser) primary() Expr {
	t := p.advance()
	switch {
	case t.kind == word:
		if v, ok := constants[t.text]; ok {
			return &Const{At: t.at, Value: v}
		}
		for _, macro := range p.macros {
			macro.Varargs = macro.Varargs || t.text == "varargs"
			macro.Kwargs = macro.Kwargs || t.text == "kwargs"
			macro.Caller = macro.Caller || t.text == "caller"
		}
		return &Name{At: t.at, Name: t.text, Key: t.text}
	case t.kind == number:
		return &Const{At: t.at, Value: t.number}
	case t.kind == quoted:
		return p.text(t)
	case t.is("("):
		if p.accept(")") {
			return &List{At: t.at, Tuple: true}
		}
		inner := p.tuple(p.expression)
		p.expect(")")
		return inner
	case t.is("["):
		list := &List{At: t.at}
		p.separated("]", func() { list.Items = append(list.Items, p.expression()) })
		return list
	case t.is("{") && !p.atInnerBraces():
		dict := &Dict{At: t.at}
		p.separated("}", func() {
			dict.Keys = append(dict.Keys, p.expression())
			p.expect(":")
			dict.Values = append(dict.Values, p.expression())
		})
		return dict
	}
	p.cursor--
	p.unexpected("an expression")
	return nil
}

// atInnerBraces reports whether the brace just read begins a {{ }} inside an expression, and not a key that starts with a dictionary.
func (p *parser) atInnerBraces() bool {
	startsDictionary := p.ahead(1).is("}") || p.ahead(2).is(":")
	return p.peek().is("{") && !startsDictionary
}

func (p *parser) text(t token) *Const {
	for p.peek().kind == quoted {
		t.text += p.advance().text
	}
	c := &Const{At: t.at, Value: t.text}
	c.Authored = !p.spliced
	if c.Authored && value.HasMarkers(t.text) {
		c.Embedded = value.Trust(t.text, p.template.text.Pos())
	}
	return c
}
