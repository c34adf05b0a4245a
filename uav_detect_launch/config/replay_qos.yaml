# Some tools write bags with no QoS, and tf2 would not hear their /tf_static.
/tf_static:
  history: keep_last
  depth: 100
  reliability: reliable
  durability: transient_local
