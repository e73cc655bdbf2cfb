replicas: 3
cpu: 4
memory: 8Gi
storage: 40Gi
ports: {adb: 6520, ssh: 22, web: 8080}
