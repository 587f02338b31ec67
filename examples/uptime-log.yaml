# stepgate run uptime-log --input urls='["http://localhost:3000/health"]'
name: uptime-log
description: Call some URLs, keep each result in SQLite, and give each URL's uptime so far
tags: [http]
inputs:
  urls: { type: list, description: The URLs to call }
  database: { type: str, description: The SQLite file, default: uptime.db }
blocks:
  - id: probe
    type: HttpCall
    for_each: "{{ inputs.urls }}"
    continue_on_error: true
    max_attempts: 2
    retry_delay: 1
    inputs: { url: "{{ each.value }}", method: GET, timeout: 10 }

  - id: record
    type: Sql
    depends_on: [{ block: probe, required: false }] # A URL that is down is worth recording too.
    for_each: "{{ inputs.urls }}"
    for_each_mode: sequential
    inputs:
      engine: sqlite
      path: "{{ inputs.database }}"
      init_sql: create table if not exists probes (at text default current_timestamp, url text, up integer)
      sql: insert into probes (url, up) values (?, ?)
      params: ["{{ each.value }}", "{{ blocks.probe[each.key].succeeded }}"]

  - id: uptime
    type: Sql
    depends_on: [record]
    inputs:
      engine: sqlite
      path: "{{ inputs.database }}"
      sql: select url, round(100 * avg(up)) as percent from probes group by url order by url

outputs:
  uptime: { value: "{{ blocks.uptime.rows }}", type: list }
