-- One line for each job that ends, and for each proposal from another front.
local actions = require("pillion.actions")
local chat = require("pillion.chat")
local keys = require("pillion.keys")
local notifications = require("pillion.chat.notifications")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

---@type table<string, integer> the last revision seen of each proposal
local revisions = {}

---@type table<string, boolean> the jobs that had ended in the state before
local ended = {}

---Says a message, cut so that the key for the next step fits after it.
---@param message string
---@param subcommand? string
---@param purpose? string
local function say(message, subcommand, purpose)
  local hint = subcommand and (" · %s %s"):format(keys.hint(subcommand), purpose) or ""
  ui.say(ui.fit(message, vim.v.echospace - #hint - #"pillion: " - 1) .. hint)
end

---@param proposal table
---@return boolean
local function made_here(proposal)
  return vim.iter(state.jobs):any(function(job)
    local may_be_its = state.is_running(job) and (job.kind ~= "ask" or job.session == proposal.session)
    return may_be_its or not ended[job.id] and job.proposal == proposal.id
  end)
end

---Announces the pending proposals that are new in the state, and that no job of this editor made.
function M.arrivals()
  for _, proposal in ipairs(state.proposals) do
    if proposal.state == "pending" and revisions[proposal.id] ~= proposal.revision and not made_here(proposal) then
      say("a proposal is waiting: " .. proposal.summary, "next", "next hunk")
      notifications.on_arrival(proposal)
    end
    revisions[proposal.id] = proposal.revision
  end
  ended = {}
  for _, job in ipairs(state.jobs) do
    ended[job.id] = not state.is_running(job)
  end
end

---@param job table
function M.job_end(job)
  local message = job.message or job.state
  if job.needsSetup then
    say(message, "setup", "mends it")
  elseif job.state == "failed" then
    local can_go_on = job.session or #actions.of(job.actions) > 0
    say(message, can_go_on and "menu" or "open", can_go_on and "what next" or "shows it")
  elseif job.state == "done" and job.kind ~= "rewind" and job.session and chat.is_showing(job.session) then
    return -- the chat says it all
  elseif job.plan then
    say(message, "menu", "to run it")
  elseif job.proposal and vim.list_contains({ "ask", "refine", "stage" }, job.kind) then
    say(message, "next", "next hunk")
  elseif job.state ~= "done" or not job.session or job.kind == "rewind" then
    say(message)
  else
    say(message, chat.conversation.session == job.session and "open" or "sessions", "shows it")
  end
end

return M
