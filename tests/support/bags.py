"""Traces through other people's libraries."""

from collections import defaultdict

import av
from mcap.reader import make_reader
from mcap.writer import Writer
from rosbags.highlevel import AnyReader


def decode_all(trace):
    """Every message by topic, decoded by `rosbags` from the definitions in the file alone."""
    messages = defaultdict(list)
    with AnyReader([trace]) as reader:
        for connection, _, data in reader.messages():
            messages[connection.topic].append(reader.deserialize(data, connection.msgtype))
        assert reader.message_count == sum(map(len, messages.values()))
    return messages


def segments(message):
    parts, start = {}, 0
    for dim in message.layout.dim:
        parts[dim.label], start = message.data[start : start + dim.size], start + dim.size
    return parts


def rewrite(trace, change):
    """Pass every message through change(topic, its number within the topic, bytes), which may drop it."""
    [path] = trace.glob("*.mcap")
    with path.open("rb") as file:
        records = list(make_reader(file).iter_messages())
    with path.open("wb") as file:
        writer, channels, counts = Writer(file), {}, defaultdict(int)
        writer.start("ros2")
        for schema, channel, message in records:
            if channel.topic not in channels:
                schema_id = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.topic] = writer.register_channel(channel.topic, "cdr", schema_id)
            data = change(channel.topic, counts[channel.topic], message.data)
            counts[channel.topic] += 1
            if data is not None:
                writer.add_message(channels[channel.topic], message.log_time, data, message.publish_time)
        writer.finish()


def video_frames(path):
    with av.open(str(path)) as video:
        assert video.streams.video[0].codec_context.name == "h264"
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
