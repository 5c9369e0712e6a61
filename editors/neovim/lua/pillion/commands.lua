-- :Pillion and its subcommands.
local client = require("pillion.client")
local hunks = require("pillion.hunks")
local review = require("pillion.review")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

---@class pillion.Call: vim.api.keyset.create_user_command.command_args
---@field text string what follows the subcommand

---Returns the file and the lines that a call is about, as a command's fields.
---@param call pillion.Call
---@return table
local function place(call)
  local buf = vim.api.nvim_get_current_buf()
  if not client.is_file(buf) or vim.b.pillion_answer then
    return {}
  end
  local start = { line = call.line1 - 1, character = 0 }
  local finish = call.range > 0 and { line = call.line2, character = 0 } or start
  return { uri = vim.uri_from_bufnr(buf), range = { start = start, ["end"] = finish } }
end

---Calls back with the call's text, asking for it if there is none.
---@param call pillion.Call
---@param title string
---@param use fun(text: string)
local function with_text(call, title, use)
  if call.text ~= "" then
    return use(call.text)
  end
  require("pillion.prompt").open(title, use)
end

---Makes a subcommand that runs the agent.
---@param title string of the prompt box
---@param fields table more fields of pillion.ask
---@return fun(call: pillion.Call)
local function asker(title, fields)
  return function(call)
    local argument, about = vim.tbl_extend("force", place(call), fields), ""
    if argument.uri then
      argument.diagnostics = require("pillion.diagnostics").others(0, call.line1 - 1, call.line2 - 1)
      about = " · " .. vim.fn.expand("%:t") .. (call.range > 0 and (":%d-%d"):format(call.line1, call.line2) or "")
    end
    argument.web = call.bang or nil
    argument.session = vim.b.pillion_answer and vim.b.pillion_answer.session
    local function send(text)
      argument.prompt = text
      client.execute("ask", argument)
    end
    if fields.action then
      return send(call.text)
    end
    with_text(call, (argument.session and "Follow up" or title) .. about, send)
  end
end

---Makes a subcommand that starts a job on one piece of text.
---@param command string
---@param field string
---@param title string
---@return fun(call: pillion.Call)
local function starter(command, field, title)
  return function(call)
    local argument = place(call)
    with_text(call, title, function(text)
      argument[field] = text
      client.execute(command, argument)
    end)
  end
end

---@param call pillion.Call
local function see(call)
  local argument = place(call)
  with_text(call, "Image: a path, a URL or clipboard:, then any question", function(text)
    -- A path with spaces may be typed as it is, or escaped as completion does.
    local image, prompt = text, ""
    if vim.fn.filereadable(vim.fs.normalize(text)) == 0 then
      image, prompt = text:gsub("\\ ", "\1"):match("^(%S+)%s*(.*)$")
      image, prompt = image:gsub("\1", " "), prompt:gsub("\1", " ")
    end
    if vim.fn.filereadable(vim.fs.normalize(image)) == 1 then
      -- The server looks beside uri, which keeps a long path out of the title.
      argument, image = { uri = vim.uri_from_fname(vim.fs.abspath(image)) }, vim.fs.basename(image)
    end
    client.execute("see", vim.tbl_extend("force", argument, { image = image, prompt = prompt }))
  end)
end

---@param command "approve"|"deny"
---@param call pillion.Call
local function answer(command, call)
  if #state.questions == 0 then
    return ui.say("no question is waiting")
  end
  local question = require("pillion.question")
  local id = question.visible()
  if not id then -- its window was closed, as by :only
    question.draw()
    return ui.say("read the question, then answer again")
  end
  client.execute(command, { question = id, always = call.text == "always" or nil })
end

local function open()
  for job in vim.iter(state.jobs):rev() do
    if job.error then
      return require("pillion.answer").show_text(job.error)
    elseif job.document then
      return require("pillion.answer").show_document(job)
    end
  end
  ui.say("there is no answer yet")
end

local function cancel()
  local jobs = state.running()
  if #jobs == 0 then
    return ui.say("no job is running")
  end
  ui.choose(jobs, "Cancel which job?", function(job)
    return job.title
  end, function(job)
    client.execute("cancel", { job = job.id })
  end)
end

local function menu()
  local job = vim.iter(state.jobs):rfind(function(candidate)
    return #candidate.actions > 0
  end)
  if not job then
    return ui.say("there is nothing to follow up")
  end
  vim.ui.select(job.actions, {
    prompt = job.title,
    format_item = function(action)
      return action.title
    end,
  }, function(action)
    if action then
      client.request("workspace/executeCommand", { command = action.command, arguments = action.arguments })
    end
  end)
end

---@param call pillion.Call
local function refine(call)
  review.with_proposal(function(proposal)
    with_text(call, "Refine · " .. proposal.summary, function(text)
      client.execute("refine", { proposal = proposal.id, revision = proposal.revision, prompt = text })
    end)
  end)
end

---Returns fn with its first argument given.
---@param fn function
---@param first any
---@return fun(call: pillion.Call)
local function with(fn, first)
  return function(call)
    fn(first, call)
  end
end

---`takes` is "text", "file", "command", or a list of the words allowed.
---@type table<string, {[1]: fun(call: pillion.Call), takes?: string|string[]}>
local subcommands = {
  ask = { asker("Ask pillion", {}), takes = "file" },
  plan = { asker("Plan", { plan = true }), takes = "file" },
  fix = { asker("Fix", { action = "fix" }), takes = "text" },
  explain = { asker("Explain", { action = "explain" }), takes = "text" },
  refactor = { asker("Refactor", { action = "refactor" }), takes = "text" },
  document = { asker("Document", { action = "document" }), takes = "text" },
  test = { asker("Write tests", { action = "test" }), takes = "text" },
  search = { starter("search", "query", "Search the web"), takes = "text" },
  fetch = { starter("fetch", "url", "Read a page: its URL"), takes = "text" },
  stage = { starter("stage", "command", "Run a command in the shadow"), takes = "command" },
  see = { see, takes = "file" },
  refine = { refine, takes = "text" },
  review = { with(review.on_proposal, "review") },
  check = { with(review.on_proposal, "check") },
  diff = { review.diff },
  hunks = { hunks.list },
  next = { with(hunks.jump, 1) },
  previous = { with(hunks.jump, -1) },
  accept = { with(review.decide, "accept"), takes = { "hunk", "file", "all" } },
  reject = { with(review.decide, "reject"), takes = { "hunk", "file", "all" } },
  redo = { with(review.decide, "refine") },
  undo = { review.undo, takes = { "hunk" } },
  approve = { with(answer, "approve"), takes = { "always" } },
  deny = { with(answer, "deny") },
  cancel = { cancel },
  open = { open },
  menu = { menu },
  restart = { client.restart },
}

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, text = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local subcommand = subcommands[name == "" and "ask" or name]
  if not subcommand then
    return ui.warn(("no subcommand %s; to ask, use :Pillion ask"):format(name))
  end
  local takes = subcommand.takes or {}
  if text ~= "" and type(takes) == "table" and not vim.list_contains(takes, text) then
    return ui.warn(("%s takes %s"):format(name, #takes > 0 and table.concat(takes, " or ") or "no argument"))
  end
  subcommand[1](vim.tbl_extend("force", call, { text = text }))
end

---@param lead string the word being typed
---@param line string the command line, up to the cursor
---@return string[]
function M.complete(lead, line)
  local name, text = line:match("%f[%a]P%a*!?%s+(%S+)%s+(.*)$")
  local words = vim.tbl_keys(subcommands)
  if name then
    words = subcommands[name] and subcommands[name].takes or {}
  end
  if words == "text" then
    return {}
  elseif words == "file" then
    return vim.tbl_map(function(path)
      return (path:gsub(" ", "\\ "))
    end, vim.fn.getcompletion(lead, "file"))
  elseif type(words) == "string" then
    return vim.fn.getcompletion(lead, text:find("%s") and "file" or "shellcmd")
  end
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
