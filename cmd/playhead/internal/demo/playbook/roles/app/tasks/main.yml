- name: Install the release
  shell: |
    mkdir -p releases/{{ release }}
    echo "unpacking {{ item }}"; sleep {{ pace / 2 }}
    touch releases/{{ release }}/{{ item }}
  loop: "{{ parts }}"

- name: Write the configuration
  template:
    src: app.conf.j2
    dest: app.conf
    mode: "0640"
  notify: Restart the app

- meta: flush_handlers
