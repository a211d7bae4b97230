<CycloneDDS>
  <Domain>
    <General>
      <Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
      <AllowMulticast>false</AllowMulticast>
    </General>
    <Internal>
      <SocketReceiveBufferSize max="8MB"/>
    </Internal>
  </Domain>
</CycloneDDS>
