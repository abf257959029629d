- name: Prepare the load balancer
  hosts: lb
  gather_facts: false
  tasks:
    - name: Fill the pool
      copy:
        dest: pool.cfg
        mode: "0644"
        content: |
          {% for host in groups['web'] %}
          server {{ host }} up
          {% endfor %}

- name: Rolling update
  hosts: web
  serial: 3
  gather_facts: false
  vars:
    release: 2.4.0
    balancer: "{{ groups['lb'][0] }}"
  tasks:
    - name: Learn about the database
      setup:
        gather_subset: ["!all", "!min", platform]
      delegate_to: db1
      delegate_facts: true

    - name: Drain from the pool
      shell: |
        echo "waiting for {{ inventory_hostname }}'s connections to close"
        sleep {{ pace * (1 + inventory_hostname[-1] | int % 3) / 2 }}
        echo "{{ inventory_hostname }} drained" | tee -a pool.log
      delegate_to: "{{ balancer }}"

    - name: Migrate the schema
      shell: |
        for step in users orders invoices; do echo "migrating $step"; sleep {{ pace / 2 }}; done
        echo {{ release }} > schema
      delegate_to: db1
      run_once: true
      when: inventory_hostname == ansible_play_hosts_all[0]

    - name: Deploy
      import_role:
        name: app

    - name: Check from the next peer
      command: sh -c "sleep {{ pace }}; echo {{ inventory_hostname }} answers"
      delegate_to: "{{ ansible_play_batch[(ansible_play_batch.index(inventory_hostname) + 1) % ansible_play_batch | length] }}"
      changed_when: false

    - name: Back into the pool
      lineinfile:
        path: pool.cfg
        regexp: "^server {{ inventory_hostname }} "
        line: "server {{ inventory_hostname }} up # {{ release }}"
      delegate_to: "{{ balancer }}"
      throttle: 1
