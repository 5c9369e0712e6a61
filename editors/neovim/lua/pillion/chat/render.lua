-- What each kind of block looks like.
local words = require("pillion.words")

local M = {}

---@class pillion.Chunk
---@field [1] string its text, with no newline
---@field [2]? string its highlight group
---@field action? pillion.Action what Enter does on it

---@alias pillion.Line string|pillion.Chunk[]

---@class pillion.Drawing
---@field lines pillion.Line[]
---@field tight? boolean no blank line parts it from a tight block above
---@field folds? boolean its lines are a fold
---@field background? string a highlight group for its whole lines
---@field filetype? string the syntax of those lines that are plain strings

local LIVE_LINES = 6
local LIVE_COLUMNS = 100
local THOUGHT_BYTES = 160

---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("%c+", " "))
end

---Appends text as indented lines.
---@param lines pillion.Line[]
---@param text string
---@param group? string
---@param first_prefix? string what the first line has in place of its indent
---@return pillion.Line[] lines
function M.indented(lines, text, group, first_prefix)
  for i, line in ipairs(words.lines(text)) do
    lines[#lines + 1] = { { (i == 1 and first_prefix or "  ") .. line, group } }
  end
  return lines
end

---@param lines pillion.Line[]
---@param output? string
---@param most? integer only so many of the last lines
local function add_output(lines, output, most)
  local printed = words.lines(output or "")
  while #printed > 0 and not printed[#printed]:find("%S") do
    table.remove(printed)
  end
  for i = math.max(1, #printed - (most or #printed) + 1), #printed do
    local line = printed[i]
    if most and #line > LIVE_COLUMNS then
      line = vim.fn.strcharpart(line, 0, LIVE_COLUMNS) .. "…"
    end
    lines[#lines + 1] = { { "  │ ", "PillionDim" }, { line } }
  end
end

---Appends buttons, as many on a line as fit a narrow window.
---@param lines pillion.Line[]
---@param actions pillion.Action[]
function M.add_buttons(lines, actions)
  local line, room = nil, 0
  for _, action in ipairs(actions) do
    local label = "[" .. M.one_line(action.title) .. "]"
    if #label + 1 > room then
      line, room = { { " " } }, 44
      table.insert(lines, line)
    end
    vim.list_extend(line, { { " " }, { label, "PillionButton", action = action } })
    room = room - #label - 1
  end
end

---Returns a line of a mark, a name, a subject that may be cut to fit, and details.
---@param mark pillion.Chunk
---@param name string
---@param subject? string
---@param details string[]
---@return pillion.Chunk[]
local function heading(mark, name, subject, details)
  return {
    mark,
    { " " .. M.one_line(name), "PillionTool" },
    { subject and " " .. M.one_line(subject) or "" },
    { #details > 0 and " · " .. M.one_line(table.concat(details, " · ")) or "", "PillionDim" },
  }
end

local GOOD, BAD, DOUBTFUL = { "✓", "PillionGood" }, { "✗", "PillionBad" }, { "?", "PillionWarning" }

---@type table<string, fun(block: pillion.Block): pillion.Drawing>
local kinds = {}

function kinds.message(block)
  local lines = M.indented({}, block.event.prompt, "PillionPrompt", block.event.turn and "› " or "» ")
  local names = vim.tbl_map(function(attachment)
    return attachment.name
  end, words.list(block.event.attached))
  if #names > 0 then
    table.insert(lines, { { "  + " .. M.one_line(table.concat(names, ", ")), "PillionDim" } })
  end
  return { lines = lines, background = "PillionPromptLine" }
end

---@param block pillion.Block a piece of an answer
---@return string[] lines without terminal codes, and without a last one that is blank
local function answer_lines(block)
  local lines = {}
  for i, line in ipairs(block.lines) do
    lines[i] = line:find("\27", 1, true) and words.lines(line)[1] or line
  end
  if #lines > 0 and not lines[#lines]:find("%S") then
    table.remove(lines)
  end
  return lines
end

function kinds.prose(block)
  return { lines = answer_lines(block), filetype = "markdown_inline" }
end

function kinds.code(block)
  local lines = answer_lines(block)
  for _, i in ipairs({ 1, #lines }) do
    if type(lines[i]) == "string" and vim.startswith(vim.trim(lines[i]), block.fence) then
      lines[i] = { { lines[i], "PillionDim" } }
    end
  end
  return { lines = lines, filetype = block.language }
end

function kinds.reasoning(block)
  local mark = { "∴", "PillionDim" }
  if block.thinking then
    local latest = block.text:sub(-THOUGHT_BYTES):gsub("^[\128-\191]+", "")
    return { lines = { { mark, { " Thinking… " .. M.one_line(latest), "PillionDim" } } }, tight = true }
  end
  local lines = M.indented({ { mark, { " Thought", "PillionDim" } } }, vim.trim(block.text), "PillionDim")
  return { lines = lines, tight = true, folds = true }
end

---@param block pillion.Block
---@return pillion.Drawing
local function running_tool(block)
  local mark, detail = { "●", "PillionLabel" }, ("%ds"):format((vim.uv.now() - block.since) / 1000)
  if block.cut_off then
    mark, detail = DOUBTFUL, "did not end"
  end
  local lines = { heading(mark, block.started.name, block.started.subject, { detail }) }
  add_output(lines, block.output, LIVE_LINES)
  return { lines = lines, tight = true }
end

function kinds.tool(block)
  local ended = block.ended
  if not ended then
    return running_tool(block)
  end
  if ended.name == "todo_write" and not ended.failed then
    return { lines = {} } -- its steps are shown instead
  end
  local details, subject = {}, block.started.subject or ended.subject
  if ended.exitCode then
    details[1] = "exit " .. ended.exitCode
  elseif ended.note and not ended.failed then
    details[1] = ended.note
  end
  if block.answer and not block.answer.allowed then
    local lines = { heading(BAD, ended.name, subject, { "denied" }) }
    return {
      lines = block.answer.reason and M.indented(lines, block.answer.reason, "PillionDim") or lines,
      tight = true,
    }
  end
  if ended.seconds >= 0.05 or ended.exitCode then
    table.insert(details, words.duration(ended.seconds))
  end
  if block.answer then
    table.insert(details, 1, "approved")
  end
  local failed = ended.failed or (ended.exitCode or 0) ~= 0
  local lines = { heading(failed and BAD or GOOD, ended.name, subject, details) }
  if subject and subject:find("\n") then
    M.indented(lines, subject, "PillionDim")
  end
  add_output(lines, ended.output or ended.failed and ended.note or nil)
  return { lines = lines, tight = true, folds = true }
end

function kinds.answered(block)
  local event = block.event
  local lines = { heading(event.allowed and GOOD or BAD, event.allowed and "Approved" or "Denied", event.detail, {}) }
  if event.reason then
    M.indented(lines, event.reason, "PillionDim")
  end
  return { lines = lines, tight = true }
end

local TODO_MARKS = { done = { "✓", "PillionDim" }, active = { "▸", "PillionLabel" }, pending = { "○" } }

function kinds.todos(block)
  local lines = { { { "Steps", "PillionTool" } } }
  for _, item in ipairs(block.items) do
    local mark = TODO_MARKS[item.state] or TODO_MARKS.pending
    table.insert(lines, { { ("  %s %s"):format(mark[1], M.one_line(item.text)), mark[2] } })
  end
  return { lines = lines }
end

---Words what language servers found. Only what was checked whole has "no new errors".
---@param found table an event's diagnostics
---@return pillion.Chunk mark
---@return string finding
function M.finding(found)
  local errors, unchecked = #words.list(found.errors), #words.list(found.unchecked)
  if errors > 0 then
    return BAD, words.count(errors, "new error")
  elseif found.state ~= "clean" or unchecked > 0 then
    return DOUBTFUL, "not checked for errors"
  end
  return GOOD, "no new errors"
end

function kinds.checked(block)
  local check, found = block.event.check, block.event.diagnostics
  local mark, details, body = GOOD, {}, {}
  if found then
    mark, details[1] = M.finding(found)
    for _, problem in ipairs(words.list(found.errors)) do
      M.indented(body, ("%s:%d: %s"):format(problem.path, problem.line, problem.message), "PillionBad")
    end
    for _, file in ipairs(words.list(found.unchecked)) do
      M.indented(body, ("%s was not checked: %s"):format(file.path, file.why), "PillionDim")
    end
  end
  if check then
    mark = check.outcome == "passed" and mark or BAD
    table.insert(details, 1, check.outcome)
    details[#details + 1] = check.seconds >= 0.05 and words.duration(check.seconds) or nil
    add_output(body, check.output)
  end
  table.insert(body, 1, heading(mark, "Check", check and check.command, details))
  return { lines = (check or found) and body or {}, tight = true, folds = true }
end

function kinds.found(block)
  local event = block.event
  local lines = { heading({ "≡", "PillionLabel" }, event.kind, event.title, {}) }
  vim.list_extend(lines, words.lines(vim.trim(event.markdown)))
  return { lines = lines, folds = true, filetype = "markdown_inline" }
end

function kinds.warning(block)
  return { lines = M.indented({}, block.text, "PillionWarning", "! "), tight = true }
end

local ENDINGS = { cancelled = "Stopped. The work so far is kept.", limit = "The turn reached its limit of rounds." }

function kinds.ending(block)
  local stopped = ENDINGS[block.event["end"]]
  if stopped then
    return { lines = { { { "■ " .. stopped, "PillionWarning" } } } }
  end
  return { lines = M.indented({}, block.event.error or "The turn failed.", "PillionBad", "✗ ") }
end

function kinds.outline_end(block)
  local text = ("Above are only your messages and the proposals of %s."):format(words.count(block.turns, "turn"))
  local lines = { { { text, "PillionDim" } } }
  M.add_buttons(lines, { { title = "Show them in full", run = require("pillion.chat.history").show_in_full } })
  return { lines = lines }
end

function kinds.card(block)
  return require("pillion.chat.card").draw(block)
end

---@param block pillion.Block
---@return pillion.Drawing
function M.block(block)
  return kinds[block.kind](block)
end

return M
