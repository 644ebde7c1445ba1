# Written by "make manifests". Change the Helm chart, or deploy/crd.yaml.
# The Elasticsearch resource. Deleting this definition deletes every cluster.
# `drover validate` checks manifests against a copy of this file that is built into the binary.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: elasticsearches.elasticsearch.k8s.elastic.co
  labels:
    app.kubernetes.io/name: drover
spec:
  group: elasticsearch.k8s.elastic.co
  scope: Namespaced
  names:
    kind: Elasticsearch
    listKind: ElasticsearchList
    plural: elasticsearches
    singular: elasticsearch
    shortNames: [es]
    categories: [elastic]
  conversion:
    strategy: None
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns: &columns
        - {name: Health, type: string, jsonPath: .status.health}
        - {name: Nodes, type: integer, jsonPath: .status.availableNodes, description: Available nodes}
        - {name: Version, type: string, jsonPath: .status.version, description: The lowest version in use}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Last backup, type: date, priority: 1, jsonPath: .status.backup.lastSuccess.time}
        - {name: Message, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
      schema: &schema
        openAPIV3Schema:
          type: object
          description: A search cluster, which Drover creates, scales and restarts to match `spec`.
          required: [spec]
          x-kubernetes-validations:
            - rule: size(self.metadata.name) <= 36
              message: metadata.name may have 36 characters at most
            - rule: self.metadata.name.matches('^[a-z][-a-z0-9]*$')
              message: metadata.name must start with a letter and have no dots, because it starts the names of Services
            - rule: >-
                !has(self.spec.nodeSets) || self.spec.nodeSets.all(g, size(self.metadata.name) + size(g.name) +
                (!has(g.count) || g.count < 10 ? 1 : g.count < 100 ? 2 : g.count < 1000 ? 3 : 4) <= 48)
              message: the StatefulSet name CLUSTER-es-GROUP and the digits of its count may have 52 characters together
            - rule: >-
                !has(self.spec.nodes) || self.spec.nodes.all(g, !has(g.name) ||
                size(self.metadata.name) + size(g.name) +
                (!has(g.nodeCount) || g.nodeCount < 10 ? 1 : g.nodeCount < 100 ? 2 : g.nodeCount < 1000 ? 3 : 4) <= 48)
              message: the StatefulSet name CLUSTER-es-GROUP and the digits of its count may have 52 characters together
          properties:
            apiVersion: {type: string, description: The API group and version of this document.}
            kind: {type: string, description: Always Elasticsearch.}
            metadata: {type: object}
            spec:
              type: object
              description: The cluster that is wanted.
              required: [version]
              x-kubernetes-validations:
                - rule: has(self.nodeSets) != has(self.nodes)
                  message: set exactly one of nodeSets and nodes
                - rule: >-
                    (has(self.distribution) ? self.distribution : 'elasticsearch') ==
                    (has(oldSelf.distribution) ? oldSelf.distribution : 'elasticsearch')
                  fieldPath: .distribution
                  message: cannot be changed once the cluster is created
                - rule: >-
                    (!has(self.security) || !has(self.security.enabled) || self.security.enabled) ==
                    (!has(oldSelf.security) || !has(oldSelf.security.enabled) || oldSelf.security.enabled)
                  fieldPath: .security.enabled
                  message: cannot be changed once the cluster is created
              properties:
                version:
                  type: string
                  maxLength: 63
                  description: The engine's version, such as 8.17.0. Raising it upgrades the nodes one after another.
                  x-kubernetes-validations:
                    - rule: self.matches('^[0-9]+[.][0-9]+[.][0-9]+([-+].+)?$')
                      message: must be a version with three parts, such as 8.17.0
                image:
                  type: string
                  description: The engine's image, which must hold `version`. By default the official one.
                distribution:
                  type: string
                  enum: [elasticsearch, opensearch]
                  description: Which engine runs; elasticsearch by default. Fixed at creation.
                security:
                  type: object
                  description: Encryption and authentication.
                  properties:
                    enabled:
                      type: boolean
                      description: True by default. False means no TLS and no passwords. Fixed at creation.
                hibernate:
                  type: boolean
                  description: True stops every pod and keeps the volumes.
                nodeSets: &groups
                  type: array
                  description: The groups of identical nodes. Each is one StatefulSet or Deployment.
                  minItems: 1
                  maxItems: 100
                  x-kubernetes-validations:
                    - rule: self.all(a, self.exists_one(b, a.name.lowerAscii() == b.name.lowerAscii()))
                      message: each group needs a name of its own, whatever its case
                  items: &group
                    type: object
                    description: One group of identical nodes.
                    required: [name]
                    x-kubernetes-validations:
                      - rule: '!has(self.count) || !has(self.nodeCount)'
                        message: set only one of count and nodeCount
                    properties:
                      name:
                        type: string
                        maxLength: 23
                        pattern: ^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                        description: Ends the StatefulSet's name, in lower case. Renaming moves the data to new nodes.
                        x-kubernetes-validations:
                          - rule: >-
                              !(self.lowerAscii() in
                              ['http', 'internal-http', 'transport', 'discovery', 'remote-cluster'])
                            message: is taken by one of the cluster's own Services
                      count:
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 1000
                        description: >-
                          How many nodes. Required once the group has pods or data. Nodes are emptied before they
                          are removed.
                      nodeCount:
                        type: integer
                        format: int32
                        minimum: 0
                        maximum: 1000
                        description: The name that v1alpha1 has for `count`.
                      scale:
                        type: object
                        description: Lets the group's count and its claims change without an edit.
                        x-kubernetes-validations:
                          - rule: has(self.min) == has(self.max)
                            message: set both min and max
                          - rule: '!has(self.min) || !has(self.max) || self.min <= self.max'
                            message: min must not be more than max
                        properties:
                          min:
                            type: integer
                            format: int32
                            minimum: 0
                            maximum: 1000
                            description: The fewest pods, whatever the NodeSetScale asks for.
                          max:
                            type: integer
                            format: int32
                            minimum: 1
                            maximum: 1000
                            description: >-
                              The most pods. With min and max the count follows the NodeSetScale CLUSTER-es-GROUP, and
                              `count` is only its first value. Not for a group with the master role.
                          storage:
                            type: object
                            description: Lets each data claim grow before its disk reaches the low watermark.
                            required: [max]
                            properties:
                              max: {x-kubernetes-int-or-string: true, description: 'The largest size, such as 2Ti.'}
                      config:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: Engine settings, node.roles among them. Keys may be dotted, nested or both.
                      podTemplate:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        description: >-
                          A pod template, whose gaps Drover fills. The engine's container is named elasticsearch.
                      resources:
                        type: object
                        description: CPU and memory for the engine's container. These win over podTemplate.
                        properties:
                          requests:
                            type: object
                            description: What the scheduler reserves.
                            properties: &amounts
                              cpu: {x-kubernetes-int-or-string: true, description: 'Cores, such as 2 or 500m.'}
                              memory: {x-kubernetes-int-or-string: true, description: 'Bytes, such as 4Gi.'}
                          limits:
                            type: object
                            description: The most that the container may use.
                            properties: *amounts
                      volumeClaimTemplates:
                        type: array
                        maxItems: 32
                        description: >-
                          Each pod's claims. The one named elasticsearch-data holds the data. With none here and no
                          pod volume of that name, each pod gets a claim of 1Gi.
                        items:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: A PersistentVolumeClaim, with a name and a size.
                      zoneAwareness:
                        type: object
                        description: Spreads the pods over zones, and tells the engine each node's zone.
                        properties:
                          topologyKey:
                            type: string
                            description: >-
                              The Node label that names the zone; topology.kubernetes.io/zone by default. One that
                              does not start with `topology.` needs the operator's --exposed-node-labels.
                          zones:
                            type: array
                            description: The zones that pods may run in; any by default.
                            items: {type: string}
                      ordinals:
                        type: object
                        description: How the pods are numbered.
                        properties:
                          start:
                            type: integer
                            format: int32
                            minimum: 0
                            maximum: 268435456
                            description: The first pod's number; 0 by default.
                      workload:
                        type: string
                        enum: [StatefulSet, Deployment]
                        description: StatefulSet by default. Deployment is for a group with no master or data role.
                nodes:
                  <<: *groups
                  description: The name that v1alpha1 has for `nodeSets`. Set exactly one of the two.
                  x-kubernetes-validations:
                    - rule: >-
                        size(self) == 1 || self.all(a, has(a.name) &&
                        self.exists_one(b, has(b.name) && a.name.lowerAscii() == b.name.lowerAscii()))
                      message: each group needs a name of its own, whatever its case
                  items:
                    <<: *group
                    description: One group of identical nodes. A sole group with no name is named default.
                    required: []
                updateStrategy:
                  type: object
                  description: How changes reach running nodes.
                  properties:
                    type:
                      type: string
                      enum: [OnDelete, Partition]
                      description: >-
                        With OnDelete, the default, Drover deletes outdated pods. With Partition it lowers each
                        StatefulSet's partition one pod at a time.
                    changeBudget:
                      type: object
                      description: How far the cluster may stray from its wanted size, counted over all groups.
                      properties:
                        maxUnavailable:
                          type: integer
                          format: int32
                          description: How many nodes may be missing; 1 by default. Negative means no limit.
                        maxSurge:
                          type: integer
                          format: int32
                          description: How many extra pods may exist. Absent or negative means no limit.
                    maxConcurrentDrains:
                      type: integer
                      format: int32
                      minimum: 1
                      description: How many nodes may be emptied at once; no limit by default.
                    maxSnapshotWait:
                      type: string
                      description: How long a pod waits for running snapshots before it is stopped anyway; 6h by default.
                    groups:
                      type: array
                      description: From v1alpha1. It has no effect.
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                join:
                  type: object
                  description: A live cluster that this resource takes over, node by node, in place of creating one.
                  x-kubernetes-validations:
                    - rule: has(self.clusterRef) != (has(self.seeds) && size(self.seeds) > 0)
                      message: needs either clusterRef or seeds
                  properties:
                    clusterRef:
                      type: object
                      description: The resource that has the cluster now. It consents with the annotation drover.operator/move-to.
                      required: [name]
                      properties:
                        name: {type: string, description: Its name.}
                        namespace: {type: string, description: Its namespace; this resource's by default.}
                    seeds:
                      type: array
                      maxItems: 16
                      description: For a cluster that this Drover cannot see, HOST or HOST:PORT of its masters' transport port.
                      items: {type: string}
                    secretName:
                      type: string
                      description: With seeds, a Secret with that cluster's password and ca.crt, and a node's tls.crt and tls.key.
                    keepOrdinals:
                      type: boolean
                      description: Each pod is added only once the other side's pod of that ordinal has gone.
                backup:
                  type: object
                  description: Snapshots, taken on a schedule, on request and before a version upgrade.
                  required: [repository]
                  properties:
                    repository: &repository
                      type: object
                      description: Where the snapshots are, as the engine's snapshot API takes it.
                      required: [type]
                      properties:
                        type: {type: string, minLength: 1, description: 'Such as s3, gcs, azure or fs.'}
                        settings:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          description: The type's settings. Credentials go into secureSettings.
                    schedule:
                      type: string
                      maxLength: 1000
                      description: 'Five cron fields, such as "0 3 * * *". Unset means on request and before upgrades only.'
                      x-kubernetes-validations:
                        - rule: self.matches(r'^\s*(@[a-z]+|\S+(\s+\S+){4})?\s*$')
                          message: must have five fields (minute, hour, day of the month, month, day of the week)
                    timeZone: {type: string, description: 'The schedule''s time zone, such as Europe/Berlin; UTC by default.'}
                    retention:
                      type: object
                      description: Which of this resource's snapshots stay. With both fields, either keeps one. Unset means all.
                      properties:
                        keep: {type: integer, format: int32, minimum: 1, description: How many good snapshots stay.}
                        maxAge:
                          type: string
                          maxLength: 30
                          description: How much older than the newest good snapshot one may be, such as 30d.
                          x-kubernetes-validations:
                            - rule: self.matches('^([0-9]{1,5}d)?([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,5}s)?$')
                              message: must be a duration, such as 36h or 30d
                    beforeUpgrade: {type: boolean, description: False lets an upgrade begin without a snapshot.}
                restore:
                  type: object
                  description: Fills a new cluster from a snapshot, once.
                  required: [repository]
                  properties:
                    repository: *repository
                    snapshot: {type: string, maxLength: 255, description: The snapshot's name. By default the newest good one that Drover took; failing that the newest good one.}
                    ignoreIndexSettings:
                      type: array
                      description: Index settings to leave behind, such as index.routing.allocation.require.zone.
                      items: {type: string}
                recovery:
                  type: object
                  description: What Drover may repair unasked.
                  properties:
                    lostNodeTimeout:
                      type: string
                      description: >-
                        How long after its Node is deleted a pod on a local volume is rebuilt elsewhere, such as 30m.
                        Never, by default.
                    vacateOnTaints:
                      type: array
                      maxItems: 32
                      description: >-
                        The keys of taints that mean that a Node is going away. A pod there whose data cannot follow it
                        is emptied and rebuilt elsewhere. Karpenter's and the cluster autoscaler's, by default. An empty
                        list turns this off.
                      items: {type: string, description: A taint's key.}
                http:
                  type: object
                  description: How clients reach the cluster, on port 9200.
                  properties:
                    service: &service
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      description: >-
                        The Service's metadata and spec. Drover sets the name, and the selector and ports if absent.
                    tls:
                      type: object
                      description: TLS for clients.
                      properties:
                        certificate:
                          type: object
                          description: Your own certificate, or your own CA.
                          properties:
                            secretName:
                              type: string
                              description: >-
                                A Secret with tls.crt, tls.key and perhaps ca.crt, or with a CA as ca.crt and ca.key.
                        selfSignedCertificate:
                          type: object
                          description: The certificate that Drover issues.
                          properties:
                            disabled:
                              type: boolean
                              description: True serves plain HTTP, unless `certificate` names a Secret.
                            subjectAltNames: &alt-names
                              type: array
                              description: More names for the certificate to be valid for.
                              items:
                                type: object
                                properties:
                                  dns: {type: string, description: 'A host name, which may start with `*.`.'}
                                  ip: {type: string, description: An IPv4 or IPv6 address.}
                        client:
                          type: object
                          description: What is asked of clients.
                          properties:
                            authentication: {type: boolean, description: True requires a client certificate.}
                transport:
                  type: object
                  description: How nodes reach each other, on port 9300.
                  properties:
                    service: *service
                    tls:
                      type: object
                      description: TLS between nodes.
                      properties:
                        certificate:
                          type: object
                          description: Your own CA, from which the nodes' certificates are issued.
                          properties:
                            secretName: {type: string, description: A Secret with ca.crt and ca.key.}
                        certificateAuthorities:
                          type: object
                          description: More CAs for the nodes to trust.
                          properties:
                            configMapName: {type: string, description: A ConfigMap with ca.crt.}
                        otherNameSuffix:
                          type: string
                          description: What follows the StatefulSet's name in a node certificate's otherName.
                        subjectAltNames: *alt-names
                        selfSignedCertificates:
                          type: object
                          description: The node certificates that Drover issues.
                          properties:
                            disabled: {type: boolean, description: It has no effect. Name yours in the config.}
                podDisruptionBudget:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: The metadata and spec of your own PodDisruptionBudget. Empty means that there is none.
                auth:
                  type: object
                  description: Users and roles that are kept in files.
                  properties:
                    roles:
                      type: array
                      description: Sources of roles. Later ones win.
                      items:
                        type: object
                        properties:
                          secretName: {type: string, description: A Secret with roles.yml.}
                    fileRealm:
                      type: array
                      description: Sources of users. Later ones win.
                      items:
                        type: object
                        properties:
                          secretName:
                            type: string
                            description: A Secret with users and users_roles, or with username, password and roles.
                    disableElasticUser: {type: boolean, description: True leaves out the elastic user.}
                secureSettings:
                  type: array
                  description: Secrets whose keys go into each node's keystore. Later ones win.
                  items:
                    type: object
                    required: [secretName]
                    properties:
                      secretName: {type: string, description: A Secret in the resource's namespace.}
                      entries:
                        type: array
                        description: The keys to take; all by default.
                        items:
                          type: object
                          required: [key]
                          properties:
                            key: {type: string, description: A key of the Secret.}
                            path: {type: string, description: The setting's name; the key by default.}
                volumeClaimDeletePolicy:
                  type: string
                  enum: [DeleteOnScaledownAndClusterDeletion, DeleteOnScaledownOnly]
                  description: >-
                    By default, and with DeleteOnScaledownOnly, the claims, passwords and CAs stay when the resource is
                    deleted. With DeleteOnScaledownAndClusterDeletion they go with it.
                remoteClusters:
                  type: array
                  description: Other clusters to search or replicate from.
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string, minLength: 1, description: The alias that requests use for it.}
                      elasticsearchRef:
                        type: object
                        description: The other cluster's resource.
                        properties: &reference
                          name: {type: string, description: The name of an Elasticsearch resource.}
                          namespace: {type: string, description: Its namespace; this resource's by default.}
                          serviceName: {type: string, description: A Service to reach it by in place of the usual one.}
                      apiKey:
                        type: object
                        description: Not supported. A remote cluster that has it is left as it is.
                        properties:
                          access:
                            type: object
                            description: What the key allows.
                            properties:
                              search:
                                type: object
                                description: What may be searched.
                                properties:
                                  names: &indices
                                    type: array
                                    description: Index names or patterns.
                                    items: {type: string}
                                  field_security:
                                    type: object
                                    description: Which fields of a document are visible.
                                    properties:
                                      grant: {type: array, items: {type: string}, description: Fields to show.}
                                      except: {type: array, items: {type: string}, description: Those to hide again.}
                                  query:
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                    description: Only documents that match this query are visible.
                                  allow_restricted_indices:
                                    type: boolean
                                    description: True lets the patterns match system indices.
                              replication:
                                type: object
                                description: What may be replicated.
                                properties:
                                  names: *indices
                remoteClusterServer:
                  type: object
                  description: How other clusters connect with API keys, on port 9443. Needs 8.10.
                  properties:
                    enabled: {type: boolean, description: True opens the port.}
                    service: *service
                monitoring:
                  type: object
                  description: Sidecars that send the nodes' metrics and logs to another cluster. Needs 7.14.
                  properties:
                    metrics: &monitor
                      type: object
                      description: Where metrics go.
                      properties:
                        elasticsearchRefs:
                          type: array
                          description: The receiving cluster. There may be one.
                          items:
                            type: object
                            properties:
                              <<: *reference
                              secretName:
                                type: string
                                description: A Secret with the address and login of a cluster that has no resource.
                    logs:
                      <<: *monitor
                      description: Where logs go.
                serviceAccountName:
                  type: string
                  description: It has no effect. The pods' account is set in podTemplate.
                revisionHistoryLimit:
                  type: integer
                  format: int32
                  minimum: 0
                  description: How many old revisions each StatefulSet keeps.
                setVmMaxMapCount: {type: boolean, description: From v1alpha1. It has no effect.}
                featureFlags:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  description: From v1alpha1. It has no effect.
            status:
              type: object
              description: What Drover last saw, and what it is doing.
              # Flux would take a resource with no status for one that is done.
              default: {observedGeneration: -1}
              properties:
                health: {type: string, description: 'The engine''s health: green, yellow, red or unknown.'}
                phase:
                  type: string
                  description: >-
                    Ready, ApplyingChanges, MigratingData, Stalled, Invalid, Hibernated or Moved. Ready means that no
                    work is left, whatever the health.
                availableNodes: {type: integer, format: int32, description: How many nodes are available.}
                version: {type: string, description: The lowest version on any pod or StatefulSet.}
                observedGeneration:
                  type: integer
                  format: int64
                  description: The generation that was last read, or -1 before the first.
                conditions:
                  type: array
                  description: Ready is true once every pod runs the spec. Until then it says what is going on.
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string, description: The condition's name.}
                      status: {type: string, description: 'True, False or Unknown.'}
                      reason: {type: string, description: 'The cause in one word, for programs.'}
                      message: {type: string, description: 'The cause in full, for people.'}
                      lastTransitionTime: {type: string, format: date-time, description: When `status` last changed.}
                      observedGeneration: {type: integer, format: int64, description: The generation that it is about.}
                inProgressOperations:
                  type: object
                  description: The nodes that are being added, restarted or removed.
                  properties:
                    upscale:
                      type: object
                      description: Additions.
                      properties:
                        lastUpdatedTime: &updated {type: string, format: date-time, description: When this changed.}
                        nodes:
                          type: array
                          description: The nodes to add.
                          items:
                            type: object
                            properties:
                              name: &pod {type: string, description: The pod's name.}
                              status: {type: string, description: 'PENDING, or EXPECTED once it is asked for.'}
                              message: &waits {type: string, description: What it waits for.}
                    upgrade:
                      type: object
                      description: Restarts.
                      properties:
                        lastUpdatedTime: *updated
                        nodes:
                          type: array
                          description: The nodes to restart.
                          items:
                            type: object
                            properties:
                              name: *pod
                              status: {type: string, description: 'PENDING, or DELETED once it is stopped.'}
                              message: *waits
                              predicate: {type: string, description: The rule that holds it back.}
                    downscale:
                      type: object
                      description: Removals.
                      properties:
                        lastUpdatedTime: *updated
                        stalled: {type: boolean, description: True if some node cannot be emptied.}
                        nodes:
                          type: array
                          description: The nodes to remove.
                          items:
                            type: object
                            properties:
                              name: *pod
                              shutdownStatus:
                                type: string
                                description: How far it is emptied. NOT_STARTED, IN_PROGRESS, STALLED or COMPLETE.
                              explanation: *waits
                backup:
                  type: object
                  description: The snapshots of spec.backup.
                  properties:
                    lastSuccess:
                      type: object
                      description: The newest good snapshot of this cluster.
                      properties:
                        name: &snapshot {type: string, description: The snapshot's name.}
                        time: &began {type: string, format: date-time, description: When it began.}
                    lastFailure:
                      type: object
                      description: The last snapshot, if it failed.
                      properties:
                        name: *snapshot
                        time: {type: string, format: date-time, description: When it failed.}
                        message: {type: string, description: The engine's reason.}
                        request: {type: string, description: The value of the backup annotation that it was for.}
                    running: {type: string, description: The snapshot that Drover is taking.}
                    lastRequest: {type: string, description: The last value of the backup annotation that got its snapshot.}
                    snapshots:
                      type: array
                      description: The newest 100 snapshots in the repository.
                      items:
                        type: object
                        properties:
                          name: *snapshot
                          state: {type: string, description: Only SUCCESS is a backup.}
                          time: *began
                          own: {type: boolean, description: 'True if this resource took it, and so may delete it.'}
                restore:
                  type: object
                  description: The restore of spec.restore, once its snapshot is chosen.
                  properties:
                    snapshot: *snapshot
                    done: {type: boolean, description: True once every index is back.}
                move:
                  type: object
                  description: The move that is under way.
                  properties:
                    from: {type: string, description: 'The side that this resource takes over from: NAMESPACE/NAME or external.'}
                    outsideNodes:
                      type: array
                      description: That side's nodes that have yet to be emptied.
                      items: {type: string}
                    mayShutDown:
                      type: array
                      description: That side's nodes that hold no shard and no vote any more.
                      items: {type: string}
                    to: {type: string, description: 'The side that takes over from this resource: NAMESPACE/NAME or external.'}
                    remainingPods: {type: integer, format: int32, description: How many pods this resource still has.}
                monitoringAssociationStatus:
                  type: object
                  description: For each cluster in spec.monitoring, Pending, Established or Failed.
                  additionalProperties: {type: string}
                checked:
                  type: object
                  description: That the Secrets and Services were as they should be, which saves a restarted Drover the work.
                  properties:
                    digest: {type: string, description: A hash of their versions and of the spec. It covers no secret value.}
                    until: {type: string, format: date-time, description: When a certificate is next due for renewal.}
                    firstExpiry: {type: string, format: date-time, description: When the first certificate expires.}
                journal:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-map-type: atomic
                  description: What Drover must remember across a crash. Never edit it.

    # One schema serves every version, so nothing is lost or converted. A looser one here would let a write bypass the
    # rules, and its unknown fields would vanish without a word when stored as v1.
    - name: v1beta1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns: *columns
      schema: *schema
    - name: v1alpha1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns: *columns
      schema: *schema
---
# The count of one group that has `scale.min` and `scale.max`. Deleting this definition leaves every count as it is.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodesetscales.drover.operator
  labels:
    app.kubernetes.io/name: drover
spec:
  group: drover.operator
  scope: Namespaced
  names:
    kind: NodeSetScale
    listKind: NodeSetScaleList
    plural: nodesetscales
    singular: nodesetscale
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - {name: Asked, type: integer, jsonPath: .spec.replicas}
        - {name: Accepted, type: integer, jsonPath: .status.replicas}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          description: The count of one group of an Elasticsearch resource, for `kubectl scale`, an HPA or KEDA. Drover makes it.
          required: [spec]
          properties:
            apiVersion: {type: string, description: The API group and version of this document.}
            kind: {type: string, description: Always NodeSetScale.}
            metadata: {type: object}
            spec:
              type: object
              description: What is asked for.
              required: [replicas]
              properties:
                replicas:
                  type: integer
                  format: int32
                  minimum: 0
                  description: How many pods. Drover brings it within the group's scale.min and scale.max.
            status:
              type: object
              description: What Drover has made of it.
              properties:
                replicas: {type: integer, format: int32, description: The count that the group has or is going to.}
                selector: {type: string, description: The label selector of the group's pods.}
---
# The operator and its permissions. Deleting these objects uninstalls Drover and leaves every cluster running.
apiVersion: v1
kind: Namespace
metadata:
  name: drover-system
  labels:
    app.kubernetes.io/name: drover
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: drover
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover
  labels:
    app.kubernetes.io/name: drover
rules:
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches] # patch is for the bucket label, and an annotation for ECK's Kibana
    verbs: [get, list, watch, patch]
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches/status]
    verbs: [patch]
  # Some clusters ask for this before they accept an owner reference with blockOwnerDeletion.
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches/finalizers]
    verbs: [update]
  - apiGroups: [drover.operator]
    resources: [nodesetscales]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [drover.operator]
    resources: [nodesetscales/status]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets, deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services, secrets, configmaps] # becoming an object's owner takes the right to delete it
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods] # create is for dry runs only, and patch copies Node labels
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods/log] # so that the status can quote the error of a container that keeps exiting
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices] # so that a moved cluster's old Services lead to its new pods
    verbs: [create, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  - apiGroups: [""]
    resources: [nodes] # for their labels and taints, and to see that a local volume's is gone
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [get]
---
# Kubernetes adds these two to its own roles view, edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover-view
  labels:
    app.kubernetes.io/name: drover
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches]
    verbs: [get, list, watch]
  - apiGroups: [drover.operator]
    resources: [nodesetscales, nodesetscales/scale]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: drover-edit
  labels:
    app.kubernetes.io/name: drover
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [elasticsearch.k8s.elastic.co]
    resources: [elasticsearches] # not their status, which holds the journal
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [drover.operator]
    resources: [nodesetscales, nodesetscales/scale]
    verbs: [get, list, watch, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: drover
  labels:
    app.kubernetes.io/name: drover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: drover
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: "drover-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: drover-leader-election
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: drover-leader-election
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: drover-leader-election
subjects:
  - kind: ServiceAccount
    name: drover
    namespace: "drover-system"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: drover
  namespace: "drover-system"
  labels:
    app.kubernetes.io/name: drover
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: drover
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drover
    spec:
      serviceAccountName: drover
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: drover
          image: docker.io/library/drover:0.2.0
          imagePullPolicy: IfNotPresent
          args:
            - run
            - --opt-in
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 1
            timeoutSeconds: 3
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
