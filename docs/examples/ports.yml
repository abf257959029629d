- hosts: web
  connection: local
  gather_facts: false
  vars:
    listen: 80
  tasks:
    - name: Check the port
      assert:
        that: listen > 1024
        quiet: true
