num: 3
word: hello
nothing: null
l: [3, 1, 2]
words: [b, A, c, a]
d: {b: 1, a: 2}
nested: {x: {y: [1, {z: deep}]}, items: 5}
lines: "one\ntwo\n\nfour\n"
users:
  - {name: ann, age: 30, city: Oslo, tags: [a, b], admin: true}
  - {name: Bo, age: 20, city: lund, tags: []}
  - {name: cy, age: 30, city: oslo, tags: [c]}
day: 2020-02-03
moment: 2020-02-03 04:05:06
sibling: {a: 1, b: "{{ sibling.a + 1 }}", c: "{{ sibling | length }}", d: "{{ sibling.get('b') }}"}
partly: {good: 1, bad: "{{ missing }}"}
faulty: {good: 1, bad: "{{ 1 / 0 }}"}
blank: "{{ 'a' if false }}"
stacks: ["{{ 'v4' if true }}", "{{ 'v6' if false }}"]
forever: "{{ forever }}"
base: {port: 1, url: "h:{{ merged.port }}"}
merged: "{{ base | combine({'port': 2}) }}"
unsafe: !unsafe "{{ 1 + 1 }}"
unsafe_number: !unsafe 12
unsafe_list: !unsafe ["{{ 1 }}", 2, yes]
pair: "{{ (1, 2) }}"
secret: !vault |
          $ANSIBLE_VAULT;1.1;AES256
          61373139363538363761383563373264303737393331393331386266366438643262616636663538
          3663303465376666393030326232643136643865633739360a646436363735633830636238356630
          33333161626630313839336364313931323533323339316263333433653139363765643338313462
          6163353136326563360a383339383731643334656130316333626635396362636264616332343530
          3866
secret_template: !vault |
          $ANSIBLE_VAULT;1.1;AES256
          63656636393539363832333865656333663763336538323638393231396439303562313633366634
          3961346364613733663866316538343361663433653433310a613930393038633034636339306436
          35316233326532316264646131663930303564626363346134613163653338663831656631393666
          3136623661313361640a623236633430353532656538643634663163663736346237666432633738
          3465
prose: "The well-known quick brown fox, a so-called supercalifragilistic-animal, jumps.\n\n  It's  over."
accented: "héllo wörld ✓ 😀"
mixed: {z: null, s: "yes", n: "12", f: 1.5, e: "", l: [], d: {}, m: "a\nb\n", c: "a: b", t: true, deep: [{k: [1, 2]}, [3]]}
written: "{{ [1] }}"
assigned: "{% set a = [1] %}{{ a }}"
