<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE network SYSTEM "http://www.matsim.org/files/dtd/network_v2.dtd">
<network>
  <attributes>
    <attribute name="coordinateReferenceSystem" class="java.lang.String">EPSG:25832</attribute>
  </attributes>
  <nodes>
    <node id="1" x="500000" y="5500000"/>
    <node id="2" x="500900" y="5500000"/>
    <node id="3" x="501800" y="5500000"/>
  </nodes>
  <links capperiod="12:00:00">
    <link id="a" from="1" to="2" length="900" freespeed="15" capacity="12000" permlanes="1" oneway="1" modes="bike,car">
      <attributes>
        <attribute name="disallowedNextLinks" class="org.matsim.core.network.DisallowedNextLinks">{&quot;car&quot;:[[&quot;b&quot;]]}</attribute>
        <attribute name="parking_fee" class="java.lang.Double">2.0</attribute>
      </attributes>
    </link>
    <link id="b" from="2" to="3" length="900" freespeed="15" capacity="12000" permlanes="1"/>
    <link id="slow" from="2" to="3" length="900" freespeed="5" capacity="1200" permlanes="1" modes="car"/>
    <link id="tram" from="1" to="3" length="1800" freespeed="Infinity" capacity="9999" permlanes="1" modes="pt"/>
  </links>
</network>
