<?xml version="1.0" encoding="UTF-8"?>
<net version="1.20">
  <location netOffset="-500000.00,0.00" projParameter="+proj=utm +zone=32 +ellps=WGS84 +datum=WGS84 +units=m +no_defs"/>
  <edge id=":2_0" function="internal">
    <lane id=":2_0_0" index="0" speed="5.00" length="9.00"/>
  </edge>
  <edge id="a" from="1" to="2" type="highway.primary">
    <lane id="a_0" index="0" allow="pedestrian" speed="2.00" length="900.00"/>
    <lane id="a_1" index="1" disallow="pedestrian" speed="15.00" length="900.00"/>
    <lane id="a_2" index="2" speed="15.00" length="900.00"/>
  </edge>
  <edge id="b" from="2" to="3" type="highway.primary">
    <lane id="b_0" index="0" speed="15.00" length="900.00"/>
  </edge>
  <edge id="slow" from="2" to="3" type="highway.residential" shape="900.00,0.00 1350.00,20.00 1800.00,0.00">
    <lane id="slow_0" index="0" speed="5.00" length="900.00"/>
  </edge>
  <edge id="track" from="1" to="3" type="railway.rail">
    <lane id="track_0" index="0" allow="rail" speed="40.00" length="1800.00"/>
  </edge>
  <junction id="1" type="dead_end" x="0.00" y="0.00"/>
  <junction id="2" type="priority" x="900.00" y="0.00"/>
  <junction id="3" type="dead_end" x="1800.00" y="0.00"/>
  <connection from="a" to="b" fromLane="1" toLane="0" allow="bus" dir="s"/>
  <connection from="a" to="slow" fromLane="2" toLane="0" via=":2_0_0" dir="l"/>
  <connection from=":2_0" to="slow" fromLane="0" toLane="0" dir="l"/>
</net>
