images: {host: {from: "debian:13"}}
