# Runs are written to bags/ in the checkout. DDS stays on the container's own loopback.
services:
  reenact:
    image: reenact:cpu
    build: {context: .., dockerfile: docker/Dockerfile}
    init: true
    volumes: &volumes
      - ../bags:/data/bags
      - cache:/cache
      - /tmp/.X11-unix:/tmp/.X11-unix:ro # for RViz
    environment: [DISPLAY]

  isaac:
    image: reenact:isaac
    profiles: [isaac]
    build: {context: .., dockerfile: docker/Dockerfile.isaac, args: [NVIDIA_INDEX]}
    init: true
    volumes: *volumes
    # Set it to YES once you have read and accepted NVIDIA's licence.
    environment: [OMNI_KIT_ACCEPT_EULA]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

volumes:
  cache:
