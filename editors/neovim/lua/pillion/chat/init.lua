-- The current conversation, and how it is drawn. `history` loads it, and `notifications` keeps it up to date.
local Conversation = require("pillion.chat.conversation")
local actions = require("pillion.actions")
local client = require("pillion.client")
local context = require("pillion.chat.context")
local panel = require("pillion.chat.panel")
local state = require("pillion.state")
local transcript = require("pillion.chat.transcript")
local ui = require("pillion.ui")
local words = require("pillion.words")

local M = {}

M.conversation = Conversation.new()

---@type {label: string, model?: string, agent?: string}? who the user picked to answer
M.answerer = nil

---@type string? the role that the user picked
M.role = nil

---@type table? the server's last answer to pillion.choices
local choices

---@type {trouble?: string, actions: pillion.Action[]} what the last job left
M.aftermath = { actions = {} }

---@type {job: string, since: integer}? the job whose time is shown
local timed

local NOTICE_MILLISECONDS = 6000

---@type string?
local notice

local ticker = assert(vim.uv.new_timer())
local redraw_is_due = false

---@return table? job the oldest that is running in the current conversation
function M.running_job()
  return vim.iter(state.running()):find(function(job)
    return job.session ~= nil and job.session == M.conversation.session
  end)
end

---@param session string
---@return boolean
function M.is_showing(session)
  return panel.windows() ~= nil and M.conversation.session == session
end

---@return boolean
local function lacks_model()
  return choices ~= nil and not (choices.default or M.answerer or M.conversation.model)
end

---Returns what can be done about the last job and the last turn, the likeliest first.
---@return pillion.Action[]
function M.next_actions()
  local offered, ending = vim.list_slice(M.aftermath.actions), M.conversation.ending
  if #offered == 0 and lacks_model() then
    offered[1] = actions.subcommand("Set a model up", "setup")
  end
  if not ending or M.running_job() then
    return offered
  end
  if ending.plan then
    local preset = require("pillion.chat.ask").preset
    vim.list_extend(offered, { preset("Run the plan", "runPlan"), preset("Plan again", "replan") })
  elseif ending["end"] ~= "done" then
    table.insert(offered, actions.subcommand("Go on", "continue"))
  end
  if ending["end"] == "failed" then
    table.insert(offered, actions.subcommand("Try again", "retry"))
    table.insert(offered, actions.subcommand("Pick another model", "model"))
  end
  return offered
end

---@return string winbar
local function header()
  local conversation, meter = M.conversation, {}
  local model = M.answerer and M.answerer.label or conversation.model or choices and choices.default
  local usage = conversation.usage
  if usage and usage.window then
    meter[1] = ("%.0f%% of %s"):format(math.ceil(100 * usage.usage.input / usage.window), words.tokens(usage.window))
  elseif usage then
    meter[1] = words.tokens(usage.usage.input) .. " tokens"
  end
  local cost = conversation.cost
  if usage and cost then
    table.insert(meter, cost > 0 and cost < 0.01 and "<$0.01" or ("$%.2f"):format(cost))
  end
  local name = (model or lacks_model() and "no model" or "pillion") .. (M.role and " · " .. M.role or "")
  return (" %%<%s%%= %s "):format(ui.literal(name), ui.literal(table.concat(meter, " · ")))
end

---Draws the chat at once.
function M.draw()
  redraw_is_due = false
  local windows, job = panel.windows(), M.running_job()
  if job and (not timed or timed.job ~= job.id) then
    timed = { job = job.id, since = vim.uv.now() }
  end
  ticker:stop()
  if not windows or vim.fn.getcmdwintype() ~= "" then
    return
  end
  if job then
    ticker:start(1000 - (vim.uv.now() - timed.since) % 1000, 0, M.redraw)
  end
  for _, tool in pairs(M.conversation.tools) do
    M.conversation:touch(tool) -- its time
  end
  ui.set_winbar(windows.transcript, header())
  require("pillion.chat.composer").draw()
  local footer = require("pillion.chat.footer").draw({
    conversation = M.conversation,
    job = job,
    seconds = job and math.floor((vim.uv.now() - timed.since) / 1000) or 0,
    trouble = M.aftermath.trouble,
    notice = notice,
    actions = M.next_actions(),
    covered = require("pillion.question").height(),
  })
  transcript.draw(windows.transcript, M.conversation, footer)
end

---Has the chat drawn, once for all the events that have arrived together.
function M.redraw()
  if not redraw_is_due then
    redraw_is_due = true
    vim.schedule(M.draw)
  end
end

---Has the transcript follow its end again, wherever the user had scrolled.
function M.follow()
  M.aftermath, notice = { actions = {} }, nil
  if panel.windows() then
    transcript.scroll_to_end(panel.windows().transcript)
  end
  M.redraw()
end

---@return pillion.Action[]
function M.ways_to_settings()
  return { actions.subcommand("Open the settings", "settings"), actions.subcommand("Restart pillion", "restart") }
end

---Shows an error that is no part of a turn, until the next request.
---@param text string
---@param mends? pillion.Action[]
function M.show_trouble(text, mends)
  M.aftermath = { trouble = text, actions = mends or {} }
  panel.open()
  M.redraw()
end

---Shows a line at the end of the chat for a few seconds.
---@param text string
function M.show_notice(text)
  notice = text
  M.redraw()
  vim.defer_fn(function()
    notice = notice ~= text and notice or nil
    M.redraw()
  end, NOTICE_MILLISECONDS)
end

---@param use? fun(choices: table)
function M.with_choices(use)
  client.execute("choices", { uri = context.project_uri() }, function(result)
    choices = result
    M.redraw()
    if use then
      use(result)
    end
  end, function(failure)
    M.show_trouble(failure, M.ways_to_settings())
  end)
end

---Opens a block that the user has just asked for.
---@param block pillion.Block
function M.reveal(block)
  panel.open()
  M.draw()
  if panel.windows() and vim.fn.getcmdwintype() == "" then
    transcript.reveal(panel.windows().transcript, block)
  end
end

function M.settings_changed()
  M.aftermath = { actions = {} }
  M.with_choices()
end

local group = vim.api.nvim_create_augroup("pillion.chat", {})
vim.api.nvim_create_autocmd({ "TabEnter", "CmdwinLeave", "BufEnter" }, { group = group, callback = M.redraw })
return M
