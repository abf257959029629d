web:
  hosts:
    web1: {who: second}
    web0:
