# reenact on the CPU, over a full Jazzy. From the checkout: docker build -f docker/Dockerfile -t reenact:cpu .
FROM ros:jazzy

# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends \
        libegl1 libgl1 libgl1-mesa-dri python3-venv \
        ros-jazzy-control-msgs ros-jazzy-cv-bridge ros-jazzy-rmw-cyclonedds-cpp ros-jazzy-rosbag2-py ros-jazzy-rviz2 \
    && rm -rf /var/lib/apt/lists/*

COPY . /opt/reenact
WORKDIR /opt/reenact
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r docker/requirements.txt

ENV PATH=/opt/venv/bin:$PATH REENACT_CACHE=/cache
WORKDIR /data
CMD ["reenact", "ros2", "launch", "reenact", "replay.launch.py"]
