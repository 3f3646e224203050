<?xml version="1.0" encoding="UTF-8"?>
<net version="1.20">
  <edge id=":c_0" function="internal"><lane id=":c_0_0" index="0" speed="10.00" length="10.00"/></edge>
  <edge id=":c_1" function="internal"><lane id=":c_1_0" index="0" speed="5.00" length="5.00"/></edge>
  <edge id=":c_3" function="internal"><lane id=":c_3_0" index="0" speed="5.00" length="10.00"/></edge>
  <edge id="wc" from="w" to="c"><lane id="wc_0" index="0" speed="10.00" length="500.00"/></edge>
  <edge id="ce" from="c" to="e"><lane id="ce_0" index="0" speed="10.00" length="500.00"/></edge>
  <edge id="sc" from="s" to="c"><lane id="sc_0" index="0" speed="10.00" length="500.00"/></edge>
  <edge id="cn" from="c" to="n"><lane id="cn_0" index="0" speed="10.00" length="500.00"/></edge>
  <tlLogic id="c" type="static" programID="0" offset="10">
    <phase duration="30" state="Ggr"/>
    <phase duration="3" state="yyr"/>
    <phase duration="24" state="rrG"/>
    <phase duration="3" state="rry"/>
  </tlLogic>
  <junction id="w" type="dead_end" x="-500.00" y="0.00"/>
  <junction id="c" type="traffic_light" x="0.00" y="0.00"/>
  <junction id="e" type="dead_end" x="500.00" y="0.00"/>
  <junction id="s" type="dead_end" x="0.00" y="-500.00"/>
  <junction id="n" type="dead_end" x="0.00" y="500.00"/>
  <connection from="wc" to="ce" fromLane="0" toLane="0" via=":c_0_0" tl="c" linkIndex="0" dir="s" state="O"/>
  <connection from="wc" to="cn" fromLane="0" toLane="0" via=":c_1_0" tl="c" linkIndex="1" dir="l" state="o"/>
  <connection from="sc" to="cn" fromLane="0" toLane="0" tl="c" linkIndex="2" dir="s" state="O"/>
  <connection from=":c_1" to="cn" fromLane="0" toLane="0" via=":c_3_0" dir="l" state="m"/>
</net>
