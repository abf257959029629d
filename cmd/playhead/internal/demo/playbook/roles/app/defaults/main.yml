parts: [server, assets, workers]
listen_port: 8080
