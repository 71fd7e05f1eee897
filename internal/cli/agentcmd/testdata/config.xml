<?xml version='1.1' encoding='UTF-8'?>
<hudson>
  <systemMessage>Bold: &#x1b;[1m</systemMessage>
  <clouds>
    <io.jenkins.plugins.cpln.Cloud plugin="cpln-jenkins-plugin@2.0.0">
      <name>burst</name>
      <org>acme</org>
      <gvc>west</gvc>
      <agentWorkload>builder</agentWorkload>
      <labels>cpln linux-build</labels>
      <useUniqueAgents>true</useUniqueAgents>
      <allowJobsWithoutLabels>false</allowJobsWithoutLabels>
      <executors>1</executors>
      <cpu>1000</cpu>
      <memory>2048</memory>
      <retentionMins>5</retentionMins>
      <provisioningCooldownSecs>30</provisioningCooldownSecs>
      <agentImage>jenkins/inbound-agent</agentImage>
      <volumeSetName>cache</volumeSetName>
      <volumeSetPath>/cache</volumeSetPath>
      <identity>-- Choose one --</identity>
      <jenkinsControllerUrl>https://ci.example.org/</jenkinsControllerUrl>
      <apiKey>{AQAAABAAAAAQc2F2ZWQta2V5}</apiKey>
    </io.jenkins.plugins.cpln.Cloud>
    <io.jenkins.plugins.cpln.Cloud plugin="cpln-jenkins-plugin@2.0.0">
      <name>Shared agents</name>
      <org>acme</org>
      <gvc>west</gvc>
      <agentWorkload>shared</agentWorkload>
      <labels>small tiny</labels>
      <volumeSetName>no-item-present</volumeSetName>
      <volumeSetPath></volumeSetPath>
      <jenkinsControllerUrl>https://ci.example.org/</jenkinsControllerUrl>
    </io.jenkins.plugins.cpln.Cloud>
  </clouds>
</hudson>
