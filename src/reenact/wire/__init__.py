"""ROS 2 messages as CDR bytes. Nodes and traces share these codecs, and none of them needs ROS."""
