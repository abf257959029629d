- name: Restart the app
  shell: sleep {{ pace }}; echo "started {{ release }}" | tee app.state
