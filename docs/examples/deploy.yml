- name: Deploy
  hosts: web
  remote_user: deploy
  become: true
  gather_facts: false
  tasks:
    - name: Drain from the pool
      command: drain {{ inventory_hostname }}
      delegate_to: "{{ groups['lb'][0] }}"
      register: drained

    - name: Migrate the schema
      command: migrate
      delegate_to: db1
