# A LAVA device, as a server would describe one to its worker: QEMU under TCG, with no network.
character_delays: {boot: 5}
constants: {failure_retry: 1, boot_retry: 1, spawn_maxread: 4092}
available_architectures: [amd64]
actions:
  deploy:
    methods:
      image:
    connections:
      serial:
  boot:
    connections:
      serial:
    methods:
      qemu:
        parameters:
          command: qemu-system-x86_64
          options: [-accel tcg, -cpu max, -nographic, -nic none, -m 512, -monitor none]
          extra: []
timeouts: {actions: {}, connections: {}}
