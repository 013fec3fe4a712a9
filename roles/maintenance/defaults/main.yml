---
maintenance_areas: []
maintenance_task: repair
maintenance_policy: {}
maintenance_approved: {}
maintenance_fail: true
