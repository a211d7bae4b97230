<CycloneDDS>
  <Domain>
    <General>
      <Interfaces><NetworkInterface address="127.0.0.1"/></Interfaces>
      <AllowMulticast>false</AllowMulticast>
    </General>
    <Internal>
      <SocketReceiveBufferSize max="8MB"/>
      <!-- On leaving, each writer waits this long for a reader that has left already. The default is 1 s. -->
      <WriterLingerDuration>100ms</WriterLingerDuration>
    </Internal>
  </Domain>
</CycloneDDS>
