<part class="parts.Parts$Configured"/>
