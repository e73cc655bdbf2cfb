apiVersion: jumpstarter.dev/v1alpha1
kind: ExporterConfig
metadata: {namespace: "%s", name: "%s"}
endpoint: "%s"
token: "%s"
tls: {ca: "%s"}
export:
  ssh:
    type: jumpstarter_driver_ssh.driver.SSHWrapper
    config: {default_username: root, ssh_command: "%s"}
    children:
      tcp:
        type: jumpstarter_driver_network.driver.TcpNetwork
        config: {host: "%s", port: 22}
