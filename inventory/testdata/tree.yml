all:
  vars: {who: all, mode: 0644}
  hosts:
    lonely:
  children:
    prod:
      vars: {who: prod}
      children:
        web:
          hosts:
            web[1:5:2]: {flag: off}
            "jump:2200":
        db:
          hosts: db1
          vars: {who: db}
        empty:
other:
  hosts: {web1: {who: me}}
