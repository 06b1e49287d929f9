-- An Orthanc hook: sends each volumetry report to neurodx, and files the Structured Report and the
-- PDF that come back in the same study. docs/for-pacs.md says how to install it.
--
-- Orthanc's own log of changes is the queue. The state file holds our place in that log and the
-- reports that still wait, so an outage or a restart of either side loses nothing.

local MEASUREMENT_REPORT = '126000'
local SR_CLASSES = '1.2.840.10008.5.1.4.1.1.88.'
local FORMS = {'application/dicom', 'application/dicom; document=pdf'}
local COHORT_PROBLEMS = {no_matching_features = true, source_mismatch = true}

local function log(message)
  io.stderr:write('neurodx: ', message, '\n')
end

local function read_file(path)
  local file = io.open(path, 'rb')
  if file == nil then
    return nil
  end
  local text = file:read('a')
  file:close()
  return text
end

local function save_state(path, state)
  local file = assert(io.open(path .. '.new', 'wb'))
  assert(file:write(string.format('%d\n', state.since), table.concat(state.waiting, '\n'), '\n'))
  assert(file:close())
  assert(os.rename(path .. '.new', path))
end

-- The first start begins at the end of the log, and leaves older studies alone.
local function load_state(path)
  local text = read_file(path)
  if text == nil then
    return {since = math.floor(ParseJson(RestApiGet('/changes?last')).Last), waiting = {}}
  end
  local words = text:gmatch('%S+')
  local state = {since = tonumber(words()) or 0, waiting = {}}
  for instance in words do
    table.insert(state.waiting, instance)
  end
  return state
end

local function is_for_us(instance)
  local class = RestApiGet('/instances/' .. instance .. '/metadata/SopClassUid')
  if class == nil or class:sub(1, #SR_CLASSES) ~= SR_CLASSES then
    return false
  end
  local tags = ParseJson(RestApiGet('/instances/' .. instance .. '/simplified-tags') or '{}')
  local title = (tags.ConceptNameCodeSequence or {})[1] or {}
  return title.CodeValue == MEASUREMENT_REPORT and tags.Manufacturer ~= 'neurodx'
end

local function collect_arrivals(state)
  repeat
    local page = ParseJson(RestApiGet(string.format('/changes?limit=100&since=%d', state.since)))
    for _, change in ipairs(page.Changes or {}) do
      if change.ChangeType == 'NewInstance' and is_for_us(change.ID) then
        table.insert(state.waiting, change.ID)
      end
      state.since = math.floor(change.Seq)
    end
  until page.Done
end

-- A problem that points into the report will come again, and an erased patient's report is not
-- scored twice. Any other, such as a wrong token or a cohort without a model, can be mended.
local function judge_problem(instance, body)
  local problem = body:sub(1, 1) == '{' and ParseJson(body) or {}
  local is_final = (problem.pointer ~= nil and not COHORT_PROBLEMS[problem.code])
                   or problem.status == 413 or problem.code == 'reply_erased'
  log(string.format('instance %s %s: %s', instance, is_final and 'was refused' or 'waits',
                    problem.detail or 'the reply is not from neurodx'))
  return is_final and 'done' or 'waits'
end

-- Gives 'done', 'waits' or 'unreachable'. One key makes both forms tell of one prediction.
local function score(settings, instance)
  local about = RestApiGet('/instances/' .. instance)
  if about == nil then
    return 'done' -- it was deleted
  end
  local report = assert(RestApiGet('/instances/' .. instance .. '/file', true,
                                   {accept = 'application/dicom+json'}), 'it cannot be read')
  local token = assert(read_file(settings.TokenFile), 'the token file cannot be read')
  for _, form in ipairs(FORMS) do
    local body = HttpPost(settings.Url, report, {
      ['Authorization'] = 'Bearer ' .. token:match('%S*'),
      ['Content-Type'] = 'application/dicom+json',
      ['Accept'] = form,
      ['Prefer'] = 'problems-as-200', -- Orthanc drops the body of any other status
      ['Idempotency-Key'] = 'orthanc-' .. ParseJson(about).FileUuid})
    if body == nil then
      log('no answer from ' .. settings.Url .. '; reports wait')
      return 'unreachable'
    elseif body:sub(129, 132) ~= 'DICM' then
      return judge_problem(instance, body)
    end
    assert(RestApiPost('/instances', body), 'Orthanc did not store the result')
  end
  return 'done'
end

-- Gives the number of reports that still wait.
function NeurodxCatchUp()
  local settings = assert(GetOrthancConfiguration().Neurodx, 'the Neurodx settings are missing')
  local state = load_state(settings.StateFile)
  collect_arrivals(state)
  save_state(settings.StateFile, state)
  local waiting = {}
  local outcome = nil
  for _, instance in ipairs(state.waiting) do
    if outcome ~= 'unreachable' then
      local succeeded
      succeeded, outcome = pcall(score, settings, instance)
      if not succeeded then
        log(string.format('instance %s waits: %s', instance, outcome))
      end
    end
    if outcome ~= 'done' then
      table.insert(waiting, instance)
    end
  end
  state.waiting = waiting
  save_state(settings.StateFile, state)
  return #waiting
end

-- An error here must not keep the PACS from starting.
function Initialize()
  local succeeded, problem = pcall(NeurodxCatchUp)
  if not succeeded then
    log(problem)
  end
end

function OnStoredInstance(instance)
  if is_for_us(instance) then
    NeurodxCatchUp()
  end
end

OnStableStudy = NeurodxCatchUp
OnHeartBeat = NeurodxCatchUp
