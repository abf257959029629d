# Its hosts are this machine, and its commands only print.
- name: Roll out
  hosts: web
  serial: 1
  connection: local
  gather_facts: false
  vars_files: [settings.yml]
  tasks:
    - name: Drain from the pool
      command: echo drain {{ inventory_hostname }}
      delegate_to: localhost

    - name: Install the release
      command: echo install
      notify: Restart the app

    - name: Check the cache
      assert:
        that: app.cache.size >= 64
        quiet: true

    - name: Return to the pool
      command: echo enable {{ inventory_hostname }}
      delegate_to: localhost

  handlers:
    - name: Restart the app
      command: echo restart
