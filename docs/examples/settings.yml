memory: 128
app:
  cache:
    size: "{{ (memory | int) // 4 }}"
