<aspectj>
  <aspects><aspect name="Woven$Doubling"/></aspects>
  <weaver><include within="Woven..*"/></weaver>
</aspectj>
