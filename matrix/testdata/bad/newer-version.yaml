version: 3
teleport: true
